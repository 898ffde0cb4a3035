"""Short CSS selectors for an element, made of names that are likely to hold on the site's other pages."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

MOST_ANCESTORS = 8
MOST_NAMES = 4  # of one element
_LANDMARKS = frozenset(
    "main article nav header footer aside h1 h2 h3 time figure form table blockquote address".split()
)
_NAMING_ATTRIBUTES = ("itemprop", "data-testid", "data-test", "data-qa", "name", "role")
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{1,39}")
_PLAIN_TAG = re.compile(r"[a-z][a-z0-9-]*")
_GENERATED = re.compile(
    r"\d\d|\d[a-zA-Z]|[-_]\d|^(?:css|sc|jsx|jss|svelte|emotion|styled|ng|astro|mui|radix)[-_]"
    r"|(?:^|[-_])[a-z]{1,2}[A-Z][a-zA-Z]?[A-Z]|[a-z][A-Z]{2}[a-z]?(?:[A-Z]|$)|(?i:[b-df-hj-np-tv-xz]{6})"
)
_CSS_MODULE = re.compile(r"([A-Za-z][A-Za-z-]*_{1,2}[A-Za-z][A-Za-z-]*_{2,3})(?=.*[A-Z\d])[\w-]{5,6}")
_STATE_OR_LAYOUT = re.compile(
    r"(?:.*[-_])?(?:active|current|selected|open|closed|first|last|odd|even|hover|focus|hidden|visible|loaded)"
    r"|(?:is|has|no|js|lazy|category|tag|status|format)-.*|lazy(?:load.*)?|clearfix|row|col|container|wrapper|inner|flex|grid"
    r"|block|inline|relative|absolute|fixed|left|right|center|rounded|shadow|border|underline|italic|uppercase|group"
    r"|(?:[mp][trblxy]?|[whd]|col|bg|text|font|flex|grid|gap|items|justify|align|float|pull|border|rounded|shadow|max"
    r"|min|leading|tracking|overflow|space|object|cursor|transition|whitespace)-.*"
)


class Selectors(NamedTuple):
    one: str  # matches only the element
    like: str  # matches those of its kind
    prefers_like: bool


def selectors_for(tree: LexborHTMLParser, node: LexborNode) -> Selectors:
    """A position is used only where no name tells the element from its siblings."""
    title = re.sub(r"\W+", "-", heading.text().lower()) if (heading := tree.css_first("h1")) else ""
    names = _Names(tree, title)
    by_name, like = names.only(node), names.like(node)
    is_link = node.tag == "a"
    return Selectors(by_name or names.by_position(node), like, is_link or (not by_name and bool(names.of(node))))


class _Names:
    def __init__(self, tree: LexborHTMLParser, title: str) -> None:
        self._tree, self._title = tree, title

    def of(self, node: LexborNode) -> list[str]:
        """The selectors that name the element by itself, the surest first."""
        tag, attributes = _tag(node), node.attributes
        names = [
            f"{tag}[rel~={word}]"
            for word in ("next", "prev", "author")
            if word in (attributes.get("rel") or "").split()
        ]
        names += [tag] * (tag in ("h1", "main", "article"))
        for name in _NAMING_ATTRIBUTES:
            if self._is_stable(value := attributes.get(name) or ""):
                names.append(f"{tag}[{name}={value}]")
        if self._is_stable(identifier := attributes.get("id") or "") and identifier.count("-") < 3:
            names.append(f"#{identifier}")
        for name in (attributes.get("class") or "").split():
            if module := _CSS_MODULE.fullmatch(name):
                names.append(f"{tag}[class*={module[1]}]")
            elif self._is_stable(name) and not _STATE_OR_LAYOUT.fullmatch(name):
                names.append(f"{tag}.{name}")
        return list(dict.fromkeys([*names[:MOST_NAMES], *[tag] * (tag in _LANDMARKS)]))

    def only(self, node: LexborNode) -> str | None:
        """The simplest selector of names that matches nothing else."""
        own = self.of(node)
        both = [f"{a}.{b.partition('.')[2]}" for a in own for b in own if a < b and "." in a and "." in b]
        is_rare = node.tag not in ("div", "span", "p", "a", "li", "img")
        inside = (f"{outer}{joint}{inner}" for outer, joint in self._around(node) for inner in (*own, _tag(node)))
        return next((one for one in (*own, *both, *[_tag(node)] * is_rare, *inside) if self._count(one) == 1), None)

    def like(self, node: LexborNode) -> str:
        """The element's name, or its tag within the nearest that has one. A name that all links have is too wide."""
        own = [name for name in self.of(node) if not name.startswith("#")]
        outer = next((name for name, _ in self._around(node)), None)
        if own and (node.tag != "a" or not outer or self._count(own[0]) <= 2 * self._count(f"{outer} {own[0]}")):
            return own[0]
        if outer:
            return f"{outer} {own[0] if own else _tag(node)}"
        # The bare tag would match all of the page's, so it takes those in the nearest element that has several.
        holder = next((one for one in ancestors(node) if len(one.css(_tag(node))) > 1), None)
        is_narrower = holder and holder.tag != "body"
        return f"{self.by_position(holder)} {_tag(node)}" if holder and is_narrower else self.only(node) or _tag(node)

    def by_position(self, node: LexborNode) -> str:
        steps = []
        while (parent := node.parent) and node.tag not in ("body", "html"):
            tag = _tag(node)
            twins = [one.mem_id for one in parent.iter() if one.is_element_node and tag in (one.tag, "*")]
            position = f":{'nth-child' if tag == '*' else 'nth-of-type'}({twins.index(node.mem_id) + 1})"
            steps.append(tag + position * (len(twins) > 1))
            node = parent
            if node.tag != "body" and self.of(node) and (anchor := self.only(node)):
                return " > ".join([anchor, *reversed(steps)])
        return " > ".join(["body", *reversed(steps)])

    def _around(self, node: LexborNode) -> Iterator[tuple[str, str]]:
        """The names of the elements around this one, the nearest first, each with its combinator."""
        for depth, ancestor in enumerate(islice(ancestors(node), MOST_ANCESTORS)):
            names = self.of(ancestor) if ancestor.tag != "body" else []  # whose classes are of this page alone
            yield from ((name, joint) for joint in (" ", " > ")[: 1 + (not depth)] for name in names)

    def _count(self, selector: str) -> int:
        return len({node.mem_id for node in self._tree.css(selector)})

    def _is_stable(self, name: str) -> bool:
        is_of_this_page = len(name) > 8 and name.lower() in self._title
        return bool(_PLAIN_NAME.fullmatch(name)) and not _GENERATED.search(name) and not is_of_this_page


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    """Up to the body."""
    while node.tag not in ("body", "html") and (parent := node.parent) and parent.tag != "html":
        yield (node := parent)


def _tag(node: LexborNode) -> str:
    return node.tag if node.tag and _PLAIN_TAG.fullmatch(node.tag) else "*"
