"""lakecrawl turns seed URLs into clean, deduplicated text.

The names in `__all__` are the public API. Every submodule is private and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crawler_lib.version import VERSION as __version__

if TYPE_CHECKING:
    from crawler_lib.crawl import Crawl
    from crawler_lib.errors import CrawlError
    from crawler_lib.extract.html.public import extract_page, extract_text
    from crawler_lib.web.urls import normalize_url

__all__ = ["Crawl", "CrawlError", "__version__", "extract_page", "extract_text", "normalize_url"]

_HOMES = {
    "Crawl": "crawl",
    "CrawlError": "errors",
    "extract_page": "extract.html.public",
    "extract_text": "extract.html.public",
    "normalize_url": "web.urls",
}


def __getattr__(name: str) -> Any:
    # Every Spark worker and parser process imports this package, and each needs a small part of it.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
