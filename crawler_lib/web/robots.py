"""robots.txt, by RFC 9309, with the leniencies of Google's parser."""

import codecs
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from urllib.parse import quote

import webencodings

PRODUCT_TOKEN = "lakecrawl"
MAX_BYTES = 512 * 1024
MAX_SITEMAPS = 500
KEEP_S = 24 * 3600

_LINE = re.compile(r"\s*(user[ _-]?agent|crawl[ _-]?delay|[a-z-]+)\s*(?::|\s)\s*(.*?)\s*", re.IGNORECASE | re.ASCII)
_FIELDS = {
    "useragent": "user-agent",
    "crawldelay": "crawl-delay",
    "allow": "allow",
    "sitemap": "sitemap",
    "contentsignal": "content-signal",
    "contentusage": "content-usage",
    **dict.fromkeys(("disallow", "dissallow", "dissalow", "disalow", "diasllow", "disallaw"), "disallow"),
}
_USAGE = ("content-signal", "content-usage")
_TOKEN = re.compile(r"\*(?!\S)|[a-z_-]*")
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
# RFC 9309 compares these in their escaped form only where they were escaped; the rest are the same either way.
_DELIMITERS = "/?&=+;#%"
_SECONDS = re.compile(r"\d*[.,]?\d+(e\d+)?")
_PERCENT_ENCODE = "lakecrawl-percent-encode"
codecs.register_error(_PERCENT_ENCODE, lambda error: (quote(error.object[error.start : error.end]), error.end))


@dataclass(frozen=True)
class Rule:
    line: str
    allow: bool
    length: int
    pieces: tuple[str, ...]  # what stands between the wildcards
    anchored: bool

    def covers(self, target: str) -> bool:
        return self.matches(_comparable(target))

    def matches(self, target: str) -> bool:
        """Whether the rule matches. It takes each piece at its first place, which is linear and never loses a match."""
        first, *rest = self.pieces
        if not target.startswith(first):
            return False
        position = len(first)
        last = rest.pop() if self.anchored and rest else None
        for piece in rest:
            if (found := target.find(piece, position)) < 0:
                return False
            position = found + len(piece)
        if last is not None:
            return target.endswith(last, position)
        return not self.anchored or position == len(target)


class Robots:
    """The rules for us in one robots.txt."""

    def __init__(self, text: str) -> None:
        records = list(_records(text))
        # A Sitemap line belongs to no group.
        self.sitemaps = list(dict.fromkeys(value for name, value in records if name == "sitemap"))[:MAX_SITEMAPS]
        records = [record for record in records if record[0] != "sitemap"]
        # RFC 9309 lets only a rule end a list of user agents. Content-Usage is one by its draft, Content-Signal not.
        self._lines = [line for line in _our_lines(records, ("crawl-delay", "content-signal")) if line[0] not in _USAGE]
        # A signal above the first group can only be meant for all.
        for_all = takewhile(lambda line: line[0] != "user-agent", records)
        self._usage_lines = [line for line in (*for_all, *_our_lines(records, ())) if line[0] in _USAGE]
        self._usages = [(name, *_with_path(value)) for name, value in self._usage_lines]
        rules = (path_rule(value, name == "allow") for name, value in self._lines if name != "crawl-delay" and value)
        self._rules = sorted(rules, key=lambda rule: (-rule.length, not rule.allow))
        self.crawl_delay_s = max((_seconds(value) for name, value in self._lines if name == "crawl-delay"), default=0.0)

    @classmethod
    def from_bytes(cls, body: bytes) -> "Robots":
        # Rules are compared as octets, so a byte that is not UTF-8 is escaped and never guessed at.
        text, _ = webencodings.decode(body, "utf-8", _PERCENT_ENCODE)
        if len(body) >= MAX_BYTES:
            text = text[: max(text.rfind("\n"), text.rfind("\r"), 0)]  # half a line would be a wider rule
        return cls(quote(text, safe=bytes(range(1, 128))))

    def allows(self, target: str) -> bool:
        """Whether a path with its query may be requested."""
        rule = self.deciding_rule(target)
        return rule is None or rule.allow or target == "/robots.txt"

    def deciding_rule(self, target: str) -> Rule | None:
        """The longest rule that matches. Allow wins a tie."""
        if not self._rules:
            return None
        target = _comparable(target)
        return next((rule for rule in self._rules if rule.matches(target)), None)

    def usage_of(self, target: str) -> list[tuple[str, str]]:
        """The Content-Signal and the Content-Usage lines with the longest path that matches."""
        matching = [usage for usage in self._usages if usage[1].covers(target)]
        longest = {name: rule.length for name, rule, _ in sorted(matching, key=lambda usage: usage[1].length)}
        return list(dict.fromkeys((name, value) for name, rule, value in matching if rule.length == longest[name]))

    def __str__(self) -> str:
        """A robots.txt with the same meaning for us, and nothing else."""
        lines = [("user-agent", "*"), *self._lines, *self._usage_lines, *(("sitemap", url) for url in self.sitemaps)]
        return "\n".join(f"{name}: {value}" for name, value in lines)


def _our_lines(records: list[tuple[str, str]], not_rules: tuple[str, ...]) -> list[tuple[str, str]]:
    """The lines of the groups that name us, or else of the groups for everyone."""
    groups: dict[str, list[tuple[str, str]]] = {}
    agents: set[str] = set()
    in_rules = False
    for name, value in records:
        if name == "user-agent":
            if in_rules:
                agents, in_rules = set(), False
            token = _TOKEN.match(value.lower())
            if token and token[0] in (PRODUCT_TOKEN, "*"):
                agents.add(token[0])
                groups.setdefault(token[0], [])
        else:
            in_rules = in_rules or name not in not_rules
            for agent in agents:
                groups[agent].append((name, value))
    return groups.get(PRODUCT_TOKEN, groups.get("*", []))


def _records(text: str) -> Iterator[tuple[str, str]]:
    for line in re.split(r"[\r\n]+", text):
        record = _LINE.fullmatch(" ".join(line.partition("#")[0].split()))
        if record and (name := _FIELDS.get(re.sub("[ _-]", "", record[1].lower()))):
            yield name, record[2]


def _with_path(value: str) -> tuple[Rule, str]:
    path, _, preference = value.partition(" ") if value.startswith("/") else ("", "", value)
    return path_rule(path), preference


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

    # A percent sign that starts no escape is sent as %25.
    text = re.sub(r"%(?![0-9a-fA-F]{2})", "%25", text)
    return _ESCAPE.sub(unescape, text) if text.isascii() else _comparable(quote(text, safe=bytes(range(128))))


def _seconds(value: str) -> float:
    number = _SECONDS.match(value)
    seconds = float(number[0].replace(",", ".")) if number else 0.0
    return seconds if math.isfinite(seconds) else 1e12
