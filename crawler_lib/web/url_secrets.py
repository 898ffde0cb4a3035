"""Finds the parameters of a URL that are credentials, such as `?access_token=`, so that no export holds one."""

import re

_PREFIX = "[a-z0-9_-]*"
_KEY_OR_TOKEN = (
    "(?:access|auth|api|app|private|secret|refresh|bearer|security|session|subscription|oauth2?)[_-]?(?:token|key)"
)
_ALWAYS = (
    f"(?:{_PREFIX}(?:{_KEY_OR_TOKEN}(?:id)?|password|passwd|client[_-]?secret)"
    "|id_token|pwd|authorization|rlkey|x-(?:amz|goog)-(?:signature|credential))=[^&]*"
)
# These names can also mean content, so they count only with 16 characters, or with 8 that have a digit.
_OPAQUE = "|".join(["[^&]{16,}", *(f"[^&]{{{before}}}[0-9][^&]{{{max(7 - before, 0)},}}" for before in range(15))])
_IF_OPAQUE = f"{_PREFIX}(?:token|auth|sig|signature|credential|secret|jwt)=(?:{_OPAQUE})"
_GOOGLES_KEY = "key=AIza[^&]*"
# Regular expressions that Python, Spark and DataFusion read alike. The first keeps its group.
SECRET_PARAMETERS = f"(?i)([?&])(?:(?:{_ALWAYS}|{_IF_OPAQUE}|{_GOOGLES_KEY})(?:&|$))+"
LAST_SEPARATOR = "[?&]$"


def without_secrets(url: str) -> str:
    cleaned, count = re.subn(SECRET_PARAMETERS, r"\1", url)
    return re.sub(LAST_SEPARATOR, "", cleaned) if count else url
