"""The licence of a page's text, and the evidence for it. One for a photo, a map, music or a script is none."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from crawler_lib.extract.html.elements import has_relation, links_to_licenses
from crawler_lib.extract.html.facts.clues import Clues, tidy
from crawler_lib.extract.html.linked_data import string_of
from crawler_lib.extract.html.reading import roles
from crawler_lib.extract.licenses import IS_LICENSED, is_about_the_text, license_at, license_named, stated_in

Found = tuple[str, str]  # the licence, and its evidence

MOST_LINKS = 30
LONGEST_STATEMENT = 600
LONGEST_EVIDENCE = 200
LAST_BLOCKS = 12
_METAS = (
    "license",
    "dcterms.license",
    "dc.rights.license",
    "dc.rights",
    "dcterms.rights",
    "citation_license",
    "rights",
)
_OF_ANOTHER_WORK = ("caption", "credit", "leaflet", "mapbox", "gallery", "photo", "image", "player", "comment")


def find_license(clues: Clues) -> Found | None:
    """Statements that disagree give none, unless one is in the page's head or its JSON-LD."""
    for found in _declared(clues):
        return found
    statements = list(_linked(clues)) or list(_in_last_words(clues))
    if len({name for name, _ in statements if name.startswith("CC")}) > 1:
        return None
    return min(statements, key=lambda found: not found[0].startswith("CC"), default=None)


def _declared(clues: Clues) -> Iterator[Found]:
    for thing in (*clues.data.articles[:1], *clues.data.pages):
        value = thing.get("license")
        words = (
            string_of(value, "url") or string_of(value, "@id")
            if isinstance(value, dict)
            else string_of(thing, "license")
        )
        yield from _found("JSON-LD", words)
    for link in clues.elements.links:
        if has_relation(link, "license"):
            yield from _found("rel=license", link.get("href") or "")
    for name in _METAS:
        yield from _found(f"the meta tag {name}", clues.meta(name))


def _found(source: str, value: str) -> Iterator[Found]:
    if value and (name := license_at(value) or (license_named(value) or ("",))[0]):
        yield name, f"{source}: {tidy(value)[:LONGEST_EVIDENCE]}"


def _linked(clues: Clues) -> Iterator[Found]:
    for link in links_to_licenses(clues.elements)[-MOST_LINKS:]:
        own_words = tidy(link.text())
        name = license_at(link.attrs.get("href") or "") or (license_named(own_words) or ("",))[0]
        labels = _labels_around(link)
        if not name or "figure" in labels.split() or any(word in labels[:150] for word in _OF_ANOTHER_WORK):
            continue
        before, after = _words_around(link)
        verdict = is_about_the_text(before)
        in_footer = "foot" in labels or "copyright" in labels or "licen" in labels
        is_marked = "license" in (link.attrs.get("rel") or "").lower().split()
        if verdict is None:
            is_stated = (in_footer or is_marked) and is_about_the_text(f"{own_words} {after[:30]}") is not False
        else:
            is_stated = verdict and (in_footer or is_marked or _is_of_this(before))
        if is_stated:
            words = f"{before[-120:]} {own_words or link.attrs.get('href')}".strip()
            yield name, f"a link: {words[:LONGEST_EVIDENCE]}"


def _in_last_words(clues: Clues) -> Iterator[Found]:
    texts = [block.text for block in clues.outline.blocks[-LAST_BLOCKS:]]
    texts += [menu.text(separator=" ") for _, menu in clues.outline.menus[-1:]]
    for text in texts:
        if len(text) <= LONGEST_STATEMENT * 3 and (name := stated_in(text)) and _is_of_this(text):
            yield name, f"a statement: {tidy(text.encode(errors='ignore').decode())[:LONGEST_EVIDENCE]}"


def _is_of_this(words: str) -> bool:
    """An article about licences names them too, but not as its own."""
    lower = words.lower()
    is_own = any(
        sign in lower for sign in ("this ", "all ", "here", "©", "text is", "content is", "dies", "cette", "esta", "本")
    )
    return is_own and (IS_LICENSED.search(words) is not None or "under" in lower)


def _labels_around(link: LexborNode) -> str:
    """The tags, ids and classes of what holds a link, from the inside out."""
    labels: list[str] = []
    node = link.parent
    while node is not None and node.is_element_node and node.tag != "body" and len(labels) < 12:
        labels.append(f"{node.tag} {node.id or ''} {roles.class_of(node)} {node.attrs.get('role') or ''}")
        node = node.parent
    return " ".join(labels).lower().replace("contentinfo", "footer")


def _words_around(link: LexborNode) -> tuple[str, str]:
    """The text of a link's line, before it and after it."""
    before = after = ""
    node: LexborNode | None = link
    while node is not None and roles.ROLES.get(node.tag, roles.BLOCK) < roles.BLOCK and len(before) < LONGEST_STATEMENT:
        before = _siblings_text(node, backwards=True) + before
        after += _siblings_text(node, backwards=False)
        node = node.parent
    return " ".join(before[-LONGEST_STATEMENT:].split()), " ".join(after[:LONGEST_STATEMENT].split())


def _siblings_text(node: LexborNode, backwards: bool) -> str:
    pieces: list[str] = []
    other = node.prev if backwards else node.next
    while other is not None and len(pieces) < 30:
        role = roles.ROLES.get(other.tag, roles.INLINE)
        if role >= roles.BLOCK or role == roles.BREAK:
            break
        if role not in (roles.SKIP, roles.SCRIPT):
            pieces.append(other.text_content or other.text())
        other = other.prev if backwards else other.next
    return "".join(pieces[::-1] if backwards else pieces)
