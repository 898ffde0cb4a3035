"""Turns the URLs and host names that a user types into requests for a retry or a refresh."""

from collections.abc import Iterable

from crawler_lib.errors import InputError
from crawler_lib.frontier.inbox import RefreshRequest, RetryRequest
from crawler_lib.frontier.seeds.address import seed_forms, without_password
from crawler_lib.web.urls import host_of, url_key

MAX_URLS_TO_REFRESH = 10_000


def refresh_request(urls: Iterable[str], host: str | None) -> RefreshRequest:
    keys = []
    for text in urls:
        forms = seed_forms(text)
        if not forms:
            raise InputError(f"{without_password(text)!r} is not an http(s) URL.")
        keys.append(url_key(forms[0])[0])
        if len(keys) > MAX_URLS_TO_REFRESH:
            raise InputError(f"Give at most {MAX_URLS_TO_REFRESH:,} URLs at a time, or a whole host with --host.")
    return RefreshRequest(keys, host and hostname(host))


def hostname(text: str) -> str:
    forms = seed_forms(text) or seed_forms(f"http://{text}")
    if not forms:
        raise InputError(f"{text!r} is not a host name. Give one such as example.org.")
    return host_of(forms[0])


def retry_request(reason: str | None, host: str | None) -> RetryRequest:
    return RetryRequest(reason, host and hostname(host))
