"""Learns which query parameters leave a host's pages the same, such as a repository browser's `?id=`.

Two pages whose URLs differ in one parameter are evidence for or against it. A URL is skipped only when that parameter
has made no difference on many pages of its section, and none at its own path.
"""

from collections.abc import Sequence
from typing import NamedTuple

from crawler_lib.records.hosts import Host, ParameterEffect
from crawler_lib.records.rows import Document, FrontierRow
from crawler_lib.web.urls import split_origin

LEAST_SAME = 8
LEAST_TEXTS = 3  # one text under many values may be an error page
SAME_PER_DIFFERENT = 8
SPOT_CHECK_EVERY = 16  # URLs that are fetched all the same, so that a wrong rule is unlearned
MAX_EFFECTS = 64


class _Content(NamedTuple):
    """Hashes of a page's text with its links. A list's pages may have one text, and differ only in their links."""

    with_paths: int  # the links without their queries
    with_links: int | None = None  # the links without one parameter


class ParameterLearner:
    """One host's evidence. The counts are in its row, and the pages to compare are those of this round."""

    def __init__(self, state: Host, patience: int) -> None:
        self._state = state
        self._least_same = max(LEAST_SAME, patience // 10)
        self._effects = {(one.section, one.name): one for one in state.parameters or ()}
        self._pages: dict[str, _Content] = {}  # by URL
        self._variants: dict[tuple[str, str], set[_Content]] = {}  # by a parameter, and the URL without it
        self._is_same_at: dict[tuple[str, str], bool] = {}  # by a parameter and a path
        self._texts: set[tuple[str, str, str]] = set()

    def observe(self, url: str, document: Document) -> None:
        """Compare a parsed page with those whose normal URL differs from `url` in one parameter."""
        if not document.text_hash:
            return
        path = url.partition("?")[0]
        links = [link[0] for link in document.links]
        with_paths = hash((document.text_hash, frozenset([path, *(link.partition("?")[0] for link in links)])))
        self._pages[url] = page = _Content(with_paths)
        for name in _names(url):
            rest = _without(url, [name])
            others = frozenset(_without(link, [name]) for link in (url, *links))
            variant = _Content(with_paths, hash((document.text_hash, others)))
            if variants := self._variants.setdefault((name, rest), set()):
                self._count(path, name, document.text_hash, variant in variants)
            elif rest in self._pages:
                self._count(path, name, document.text_hash, self._pages[rest] == page)
            elif self._pages.get(path) == page:
                self._count(path, name, document.text_hash, True)
            variants.add(variant)

    def stands_for(self, entry: FrontierRow) -> str | None:
        """The URL without its ignored parameters, or None if it is to be fetched as it is."""
        if not self._is_same_at or "?" not in entry.url or entry.key_lo % SPOT_CHECK_EVERY == 0:
            return None
        path = entry.url.partition("?")[0]
        ignored = [name for name in _names(entry.url) if self._is_ignored(path, name)]
        return _without(entry.url, ignored) if ignored else None

    def _is_ignored(self, path: str, name: str) -> bool:
        effect = self._effects.get((_section_of(path), name))
        return bool(
            effect
            and self._is_same_at.get((name, path))
            and effect.texts >= LEAST_TEXTS
            and effect.same >= max(self._least_same, SAME_PER_DIFFERENT * effect.different)
        )

    def _count(self, path: str, name: str, text_hash: str, is_same: bool) -> None:
        self._is_same_at[name, path] = is_same and self._is_same_at.get((name, path), True)
        key = (_section_of(path), name)
        old = self._effects.pop(key, None) or ParameterEffect(*key)
        is_new_text = is_same and (*key, text_hash) not in self._texts
        if is_new_text:
            self._texts.add((*key, text_hash))
        self._effects[key] = ParameterEffect(
            *key, old.same + is_same, old.different + (not is_same), old.texts + is_new_text
        )
        self._state.parameters = list(self._effects.values())[-MAX_EFFECTS:]


def _section_of(path: str) -> str:
    """The first two folders of a URL without a query, such as /repo/tree/."""
    return "/".join([*split_origin(path)[1].split("/")[:-1][:3], ""])[:100]


def _names(url: str) -> set[str]:
    return {pair.partition("=")[0] for pair in url.partition("?")[2].split("&") if pair}


def _without(url: str, names: Sequence[str]) -> str:
    path, _, query = url.partition("?")
    kept = query and "&".join(pair for pair in query.split("&") if pair.partition("=")[0] not in names)
    return f"{path}?{kept}" if kept else path
