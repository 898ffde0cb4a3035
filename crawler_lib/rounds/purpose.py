"""What a driver wants of its next round."""

from collections.abc import Sequence
from typing import NamedTuple

from crawler_lib.storage.steps import WarcFile


class Purpose(NamedTuple):
    kind: str = "crawl"  # or "reparse", "import" or "compact", which make no request to any site
    reparse: list[int] | None = None  # the rounds whose pages are parsed again
    warcs: Sequence[WarcFile] = ()
