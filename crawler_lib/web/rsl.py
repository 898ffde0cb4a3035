"""Really Simple Licensing: where a site names its licences, and whether one lets us train on a page for free."""

import re
from collections.abc import Iterable
from functools import lru_cache
from html import unescape
from typing import Any

from lxml import etree
from requests.utils import parse_header_links

from crawler_lib.records.rows import Page, Signal
from crawler_lib.records.vocabulary import Kind
from crawler_lib.web.path_rules import RuleIndex, path_rule
from crawler_lib.web.robots import MAX_LICENSES, Robots
from crawler_lib.web.urls import resolve

RSL = "rsl"
RSL_TYPE = "application/rsl+xml"
PERMITS = "permits training"
UNREADABLE = "the licence cannot be read"
MAX_CONTENTS = 5_000
_UNKNOWN_TERM = "has a term that we do not know"
_OUR_USES = {"ai-train", "train-ai", "train-genai", "ai-all", "all"}
_FREE = ("free", "attribution")
_ANY_USER = {"commercial", "non-commercial"}
_OPEN_LICENSE = re.compile(r"creativecommons\.org/(?:publicdomain|licenses/by(?:-sa)?/)", re.IGNORECASE)
_NARROW_LICENSE = re.compile(r"creativecommons\.org/licenses/by-n[cd]", re.IGNORECASE)
_LINK_TAG = re.compile(rb"<link\s[^<>]{1,2000}>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")

LicenseLink = tuple[str, str]  # where it is named, and its URL


def licenses_in(robots: Robots, origin: str) -> list[LicenseLink]:
    return [("robots.txt", url) for href in robots.licenses if (url := resolve(href, f"{origin}/"))]


def licenses_named_by(page: Page) -> list[LicenseLink]:
    """The licences in a response's Link headers and link elements. The fetcher has to get them, so it looks itself."""
    if page.body is None or page.kind != Kind.PAGE:
        return []
    headers = (value for name, value in page.headers if name == "link" and RSL in value.lower())
    links = [("header", link) for value in headers for link in parse_header_links(value)]
    if b"rsl+xml" in page.body:
        links += [("link", _attributes(tag)) for tag in _LINK_TAG.findall(page.body) if b"rsl+xml" in tag]
    named = []
    for source, link in links:
        link = {name.lower(): value for name, value in link.items()}
        is_license = "license" in link.get("rel", "").lower().split() and RSL_TYPE in link.get("type", "").lower()
        if is_license and (url := resolve(link.get("url") or link.get("href", ""), page.url)):
            named.append((source, url))
    return list(dict.fromkeys(named))[:MAX_LICENSES]


def license_rules(body: bytes) -> str:
    """What a licence document says of training: a first line, and then a verdict and a path for each `content`.

    It is empty if the body is no such document.
    """
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(body.strip(), parser)
    except etree.XMLSyntaxError:
        return ""
    if root is None or _name(root) != RSL:
        return ""
    contents = [one for one in root.iter() if _name(one) == "content"][:MAX_CONTENTS]
    return "\n".join([RSL, *(f"{_verdict(one)}\t{_path_of(one.get('url', ''))}" for one in contents)])


def license_signal(source: str, rules: str, target: str) -> Signal | None:
    """What the narrowest `content` that covers a path says. Between equals, a refusal wins."""
    if not rules:
        return Signal(RSL, source, UNREADABLE)
    verdicts, index = _parsed(rules)
    return next((Signal(RSL, source, verdicts[position]) for position in index.matching(target)), None)


@lru_cache(maxsize=1_000)
def _parsed(rules: str) -> tuple[list[str], RuleIndex]:
    lines = (line.partition("\t") for line in rules.split("\n")[1:])
    contents = sorted(
        ((verdict, path_rule(path)) for verdict, _, path in lines), key=lambda one: (-one[1].length, one[0] == PERMITS)
    )
    return [verdict for verdict, _ in contents], RuleIndex([rule for _, rule in contents])


def _verdict(content: Any) -> str:
    licenses = _children(content, "license")
    if prohibited := [use for one in licenses for use in sorted(_uses(one, "prohibits") & _OUR_USES)]:
        return f"prohibits {prohibited[0]}"
    permitting = [one for one in licenses if not (uses := _uses(one, "permits")) or uses & _OUR_USES]
    if not permitting:
        return "does not permit training"
    conditions = [_unmet_condition(one) for one in permitting]
    if all(conditions):
        return str(conditions[0])
    return "needs a licence from its server" if content.get("server") else PERMITS


def _unmet_condition(license_element: Any) -> str | None:
    """What a licence asks that we cannot promise, since we do not know who will train on the page, or where."""
    for term in license_element.iterchildren(etree.Element):
        name = _name(term)
        limited = term.get("type", "usage").strip().lower()
        if name == "payment":
            if not _is_free(term):
                return "asks for payment"
            if any(_NARROW_LICENSE.search(one.text or "") for one in _children(term, "standard")):
                return "names a licence that limits its use"
        elif name in ("permits", "prohibits"):
            is_for_anyone = name == "permits" and limited == "user" and _words([term]) >= _ANY_USER
            if limited != "usage" and _words([term]) and not is_for_anyone:
                return {"user": "is only for some users", "geo": "is only for some places"}.get(limited, _UNKNOWN_TERM)
        elif name == "reporting":
            return "asks for reports"
        elif name not in ("legal", "terms", "copyright", "schema"):
            return _UNKNOWN_TERM
    return None


def _is_free(payment: Any) -> bool:
    if any(re.search("[1-9]", amount.text or "") for amount in _children(payment, "amount")):
        return False
    if kind := payment.get("type", "").strip().lower():
        return kind in _FREE
    terms = (one for one in payment.iterchildren(etree.Element) if _name(one) != "amount")
    return all(_name(one) == "standard" and _OPEN_LICENSE.search(one.text or "") for one in terms)


def _uses(license_element: Any, verb: str) -> set[str]:
    return _words(
        one for one in _children(license_element, verb) if one.get("type", "usage").strip().lower() == "usage"
    )


def _words(elements: Iterable[Any]) -> set[str]:
    return set(" ".join(one.text or "" for one in elements).lower().replace(",", " ").split())


def _children(element: Any, name: str) -> list[Any]:
    return [child for child in element if _name(child) == name]


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2].lower()


def _path_of(url: str) -> str:
    return re.sub(r"^https?://[^/]*", "", "".join(url.split()), flags=re.IGNORECASE)


def _attributes(tag: bytes) -> dict[str, str]:
    return {name: unescape("".join(forms)) for name, *forms in _ATTRIBUTE.findall(tag.decode("utf-8", "replace"))}
