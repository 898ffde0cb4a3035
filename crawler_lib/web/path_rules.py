"""Path patterns as RFC 9309 has them, which tdmrep.json and RSL use too, and an index of many of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import cast
from urllib.parse import quote

INDEXED_FROM = 32
KEY_LENGTH = 5
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
# RFC 9309 compares these in their escaped form only where they were escaped; the rest are the same either way.
_DELIMITERS = "/?&=+;#%"


@dataclass(frozen=True)
class Rule:
    line: str
    allow: bool
    length: int
    pieces: tuple[str, ...]  # what stands between the wildcards
    anchored: bool

    def matches(self, target: str) -> bool:
        """Whether the rule matches. It takes each piece at its first place, which is linear and never loses a match."""
        first, *rest = self.pieces
        if not target.startswith(first):
            return False
        position = len(first)
        last = rest.pop() if self.anchored and rest else None
        for piece in rest:
            found = target.find(piece, position)
            if found < 0:
                return False
            position = found + len(piece)
        if last is not None:
            return target.endswith(last, position)
        return not self.anchored or position == len(target)


class RuleIndex:
    """Finds the rules that match a path without trying them all.

    Each rule is filed under a few characters that a match must contain, and a path looks up all its own.
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules

    def matching(self, target: str) -> Iterator[int]:
        """The positions of the rules that match, in their order."""
        if not self._rules:
            return iter(())
        target = _comparable(target)
        candidates = cast(Iterable[int], range(len(self._rules)))
        if len(self._rules) >= INDEXED_FROM:
            filed, lengths = self._filed
            keys = {target[start : start + length] for length in lengths for start in range(len(target))}
            candidates = sorted(chain.from_iterable(filed[key] for key in keys & filed.keys()))
        return (position for position in candidates if self._rules[position].matches(target))

    @cached_property
    def _filed(self) -> tuple[dict[str, list[int]], set[int]]:
        filed: dict[str, list[int]] = {}
        for position, rule in enumerate(self._rules):
            best = None
            for key in _keys_of(rule):
                if best is None or len(filed.get(key, ())) < len(filed[best]):
                    best = key
                if best not in filed:
                    break
            filed.setdefault(best or "", []).append(position)
        return filed, set(map(len, filed))


def _keys_of(rule: Rule) -> Iterator[str]:
    """Its stretches of characters, from the end, where rules differ most."""
    length = min(max(map(len, rule.pieces)), KEY_LENGTH)
    for piece in reversed(rule.pieces):
        yield from (piece[start : start + length] for start in range(len(piece) - length, -1, -1))


def path_rule(pattern: str, allow: bool = True) -> Rule:
    anchored = pattern.endswith("$")
    pieces = tuple(map(_comparable, pattern.removesuffix("$").split("*")))
    return Rule(
        f"{'Allow' if allow else 'Disallow'}: {pattern}", allow, len("*".join(pieces)) + anchored, pieces, anchored
    )


def _comparable(text: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        character = chr(int(match[1], 16))
        return character if character.isascii() and character not in _DELIMITERS else match[0].upper()

    if text.isascii() and "%" not in text:
        return text
    # A percent sign that starts no escape is sent as %25.
    text = re.sub(r"%(?![0-9a-fA-F]{2})", "%25", text)
    return _ESCAPE.sub(unescape, text) if text.isascii() else _comparable(quote(text, safe=bytes(range(128))))
