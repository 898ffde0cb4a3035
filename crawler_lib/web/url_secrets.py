"""Finds the parameters of a URL that are credentials, such as `?access_token=`, so that no export holds one."""

import re

_ALWAYS = (
    "(?:[a-z]+[_-])*(?:(?:access|auth|api|private|id|refresh|bearer|security)[_-]?(?:token|key)"
    "|password|passwd|secret|signature|credential|jwt)"
)
_IF_LONG = "(?:[a-z]+[_-])*(?:token|auth|sig|ticket)"
_IF_OPAQUE = "key=[a-z0-9_-]*[0-9][a-z0-9_-]{15,}"  # `key` also names content
# Regular expressions that Python, Spark and DataFusion read alike. The first keeps its group.
SECRET_PARAMETERS = f"(?i)([?&])(?:(?:{_ALWAYS}=[^&]*|{_IF_LONG}=[^&]{{6,}}|{_IF_OPAQUE})(?:&|$))+"
LAST_SEPARATOR = "[?&]$"


def without_secrets(url: str) -> str:
    cleaned, count = re.subn(SECRET_PARAMETERS, r"\1", url)
    return re.sub(LAST_SEPARATOR, "", cleaned) if count else url
