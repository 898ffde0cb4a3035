"""Checks the settings that are needed to make requests, but not to read a crawl."""

import os
import ssl

from crawler_lib.errors import InputError
from crawler_lib.settings.access import keyring_of
from crawler_lib.settings.model import Settings


def check_ready_to_fetch(settings: Settings) -> None:
    if settings.reaches_public and not settings.contact:
        raise InputError(
            "Crawling the public web needs --contact: an e-mail address or URL where site owners can reach you. "
            "For your own servers, name their network instead, as in --network 127.0.0.0/8."
        )
    keyring_of(settings.access, settings.proxy, os.environ)
    for source, path in (("ca_file", settings.ca_file), ("REQUESTS_CA_BUNDLE", os.environ.get("REQUESTS_CA_BUNDLE"))):
        try:
            if path and not os.path.isdir(path):
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
        except OSError as error:
            raise InputError(
                f"Cannot use {source} {path}: {error.strerror}. Give a file of PEM certificates."
            ) from None
