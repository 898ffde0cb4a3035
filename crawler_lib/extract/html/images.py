"""An image's address, also where a script would load it later."""

from selectolax.lexbor import LexborNode

from crawler_lib.web.urls import resolve

_LAZY_SOURCES = (
    "data-src",
    "data-lazy-src",
    "data-original",
    "data-original-src",
    "data-lazy",
    "data-lazyload",
    "data-echo",
)
_LAZY_SETS = ("data-srcset", "data-lazy-srcset")


def image_of(node: LexborNode, base: str) -> tuple[str | None, str]:
    """An image's URL and alt. `src` comes late, because a lazy image has a placeholder there."""
    image = node.css_first("img") or node
    attributes = image.attributes
    source = image.parent.css_first("source") if image.parent and image.parent.tag == "picture" else None
    of_source = source.attributes if source else {}
    hrefs = (
        *(attributes.get(name) for name in _LAZY_SOURCES),
        *(_first_of_set(one.get(name)) for one in (attributes, of_source) for name in _LAZY_SETS),
        attributes.get("src"),
        *(_first_of_set(one.get("srcset")) for one in (attributes, of_source)),
    )
    address = next(filter(None, (resolve(href, base) for href in hrefs if href)), None)
    return address, attributes.get("alt") or ""


def _first_of_set(srcset: str | None) -> str | None:
    return next((word.rstrip(",") for word in (srcset or "").split()), None)
