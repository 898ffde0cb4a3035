"""Pages that leave all to a script: those that only redirect, empty shells, and those whose body is only data."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler_lib.extract.blocks import Block
from crawler_lib.extract.html.linked_data import LinkedData, string_of
from crawler_lib.extract.html.parsing import parse_html
from crawler_lib.extract.html.reading.walk import outline_of
from crawler_lib.extract.html.selectors import outermost

MOST_CHARACTERS_OF_A_NOTICE = 300
MOST_CHARACTERS_OF_A_SHELL = 5_000  # as the extractor reads it, with its notices
MOST_OWN_CHARACTERS = 80
LONGEST_SCRIPT = 5_000
MAX_TARGETS = 20
LONGEST_BARE_HEADLINE = 200  # with its date and its byline
LEAST_STATE = 500  # characters of an app's state
_STATE = re.compile(r"__(?:NEXT_DATA|NUXT\w*|\w*STATE|remixContext)|__next_f|\"application/json\"")
_SENTENCE = re.compile(r"\S+ \S+ \S+ \S+[.!?]|[。！？]")
_REDIRECT = re.compile(
    r"""\blocation(?:(?:\.href)?\s*=|\.(?:replace|assign)\s*\()\s*(["'`])([^"'`$\s]{1,2000})\1(?!\s*\+)"""
)
_ON_A_CLICK = re.compile(r"click|submit|onchange", re.IGNORECASE)
_MOUNTS = (
    "#app, #root, #__next, #__nuxt, #___gatsby, #svelte, #q-app, #react-root, app-root, [ng-view], [data-reactroot], "
    "main"
)
_UNSEEN = "script, style, template, noscript"
_CONSENT = ", ".join(
    f"[{name}*={word} i]" for name in ("id", "class") for word in ("cookie", "consent", "gdpr", "onetrust")
)
_FRAME = f"nav, header, footer, aside, dialog, [role=dialog], [role=alertdialog], [role=navigation], {_CONSENT}"


def script_targets(tree: LexborHTMLParser) -> list[str]:
    """Where the scripts of a nearly empty page send its visitors."""
    scripts = [node.text() for node in tree.tags("script")] + [(tree.body and tree.body.attrs.get("onload")) or ""]
    scripts = [script for script in scripts if len(script) <= LONGEST_SCRIPT and not _ON_A_CLICK.search(script)]
    hrefs = [match[2].replace("\\/", "/") for script in scripts for match in _REDIRECT.finditer(script)]
    if not hrefs or _characters_outside(tree, _UNSEEN) > MOST_CHARACTERS_OF_A_NOTICE:
        return []
    return list(dict.fromkeys(hrefs))[:MAX_TARGETS]


def is_empty_shell(tree: LexborHTMLParser, scripts: list[LexborNode], text: str) -> bool:
    """Whether the place for the content is empty, and all text is that of menus, footers and consent notices."""
    if len(text) > MOST_CHARACTERS_OF_A_SHELL or not scripts:
        return False
    if _is_bare_headline(scripts, text):
        return True
    has_empty_mount = any(len(mount.text(strip=True)) <= len("Loading...") for mount in outermost(tree, _MOUNTS))
    return has_empty_mount and _characters_outside(tree, f"{_UNSEEN}, {_FRAME}") <= MOST_OWN_CHARACTERS


def stated_body(data: LinkedData, shown: int) -> list[Block]:
    """The article that JSON-LD holds, where the page shows only `shown` characters of it and it is free to read."""
    for article in data.articles[:1]:
        body = string_of(article, "articleBody")
        is_free = all(str(one.get("isAccessibleForFree")).lower() != "false" for one in data.things)
        if is_free and shown <= LONGEST_BARE_HEADLINE and len(body) > 2 * LONGEST_BARE_HEADLINE:
            markup = body if "</p>" in body else "".join(f"<p>{line}</p>" for line in body.splitlines())
            parsed = parse_html(markup)
            return outline_of(parsed.body).blocks if parsed.body else []
    return []


def _is_bare_headline(scripts: list[LexborNode], text: str) -> bool:
    """Whether the page has a headline with no sentence below it, and an app's state from which the rest would come."""
    below = text.partition("\n")[2]
    if len(text) > LONGEST_BARE_HEADLINE or _SENTENCE.search(below) or "|" in below or "```" in below:
        return False
    sources = (script.html or "" for script in scripts)
    return any(len(source) >= LEAST_STATE and _STATE.search(source, 0, 200) for source in sources)


def _characters_outside(tree: LexborHTMLParser, selector: str) -> int:
    """The length of the body's text without the matches. What holds the content is no frame, whatever its name."""
    if tree.body is None:
        return 0
    holders = f":is({selector}):not(body, html, :has(main, article, {_MOUNTS}))"
    inside = sum(len(node.text(strip=True)) for node in outermost(tree, f"body {holders}"))
    return len(tree.body.text(strip=True)) - inside
