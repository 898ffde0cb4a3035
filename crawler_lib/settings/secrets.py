"""Secrets. A setting holds only the name of one, as `${LAKECRAWL_SECRET_NAME}`, and the environment its value."""

import re
from collections.abc import Mapping

from crawler_lib.errors import InputError

# With a prefix of their own, a setting cannot send a site any other variable, such as the keys to S3.
SECRET = re.compile(r"\$\{(LAKECRAWL_SECRET_\w+)\}", re.ASCII)


SHORT_SECRET = 6  # one that is shorter may be a part of any word


def secret_value(variable: str, environ: Mapping[str, str], needed_by: str) -> str:
    value = environ.get(variable, "").strip("\r\n")
    if not value:
        raise InputError(f"{needed_by} needs a secret. Set the variable {variable}.")
    return value
