"""robots.txt, by RFC 9309, with the leniencies of Google's parser.

Python's own parsers match parts of the product token, or allow everything after a BOM.
"""

import codecs
import math
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from urllib.parse import quote

import webencodings

from crawler_lib.web.path_rules import Rule, RuleIndex, path_rule

PRODUCT_TOKEN = "lakecrawl"
MAX_BYTES = 512 * 1024
MAX_SITEMAPS = 500
KEEP_S = 24 * 3600

# Crawlers and tokens whose makers say that they gather text for training, in lower case.
TRAINING_CRAWLERS = frozenset(
    "gptbot ccbot claudebot anthropic-ai google-extended applebot-extended meta-externalagent facebookbot bytespider "
    "ai2bot ai2bot-dolma cohere-ai cohere-training-data-crawler amazonbot omgili omgilibot webzio-extended diffbot "
    "timpibot pangubot deepseekbot".split()
)
LEAST_BANS = 2

_LINE = re.compile(r"\s*(user[ _-]?agent|crawl[ _-]?delay|[a-z-]+)\s*(?::|\s)\s*(.*?)\s*", re.IGNORECASE | re.ASCII)
_FIELDS = {
    "useragent": "user-agent",
    "crawldelay": "crawl-delay",
    "allow": "allow",
    "sitemap": "sitemap",
    "license": "license",
    "contentsignal": "content-signal",
    "contentusage": "content-usage",
    **dict.fromkeys(("disallow", "dissallow", "dissalow", "disalow", "diasllow", "disallaw"), "disallow"),
}
_USAGE = ("content-signal", "content-usage")
MAX_LICENSES = 4
_LICENSE_FOR_ALL = "license for all"
_TOKEN = re.compile(r"\*(?!\S)|ai2bot[a-z-]*|[a-z_-]*")
_SECONDS = re.compile(r"\d*[.,]?\d+(e\d+)?")
_PERCENT_ENCODE = "lakecrawl-percent-encode"
codecs.register_error(_PERCENT_ENCODE, lambda error: (quote(error.object[error.start : error.end]), error.end))


class Robots:
    """The rules for us in one robots.txt."""

    def __init__(self, text: str) -> None:
        records = list(_records(text))
        # A Sitemap line belongs to no group.
        self.sitemaps = list(dict.fromkeys(value for name, value in records if name == "sitemap"))[:MAX_SITEMAPS]
        records = [record for record in records if record[0] != "sitemap"]
        self.licenses = _licenses(records)
        records = [record for record in records if record[0] not in ("license", _LICENSE_FOR_ALL)]
        # RFC 9309 lets only a rule end a list of user agents. Content-Usage is one by its draft, Content-Signal not.
        self._lines = [line for line in _our_lines(records, ("crawl-delay", "content-signal")) if line[0] not in _USAGE]
        # A signal above the first group can only be meant for all.
        for_all = takewhile(lambda line: line[0] != "user-agent", records)
        self._usage_lines = [line for line in (*for_all, *_our_lines(records, ())) if line[0] in _USAGE]
        self._usages = [(name, *_with_path(value)) for name, value in self._usage_lines]
        self._rules = _sorted_rules(self._lines)
        self._index = RuleIndex(self._rules)
        self._usage_index = RuleIndex([usage[1] for usage in self._usages])
        self._training_groups = _training_groups(records)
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
        return next((self._rules[position] for position in self._index.matching(target)), None)

    def banned_training_crawlers(self, target: str) -> list[str]:
        """The well-known training crawlers to which the path is closed by name, if they are enough to mean all."""
        banned = []
        for agents, rules, index in self._training_indexes:
            if not next((rules[position].allow for position in index.matching(target)), True):
                banned += agents
        return sorted(banned) if len(banned) >= LEAST_BANS else []

    @cached_property
    def _training_indexes(self) -> list[tuple[list[str], list[Rule], RuleIndex]]:
        sorted_groups = [(agents, _sorted_rules(lines)) for lines, agents in self._training_groups.items()]
        return [(agents, rules, RuleIndex(rules)) for agents, rules in sorted_groups]

    def usage_of(self, target: str) -> list[tuple[str, str]]:
        """The Content-Signal and the Content-Usage lines with the longest path that matches."""
        matching = [self._usages[position] for position in self._usage_index.matching(target)]
        longest = {name: rule.length for name, rule, _ in sorted(matching, key=lambda usage: usage[1].length)}
        return list(dict.fromkeys((name, value) for name, rule, value in matching if rule.length == longest[name]))

    def __str__(self) -> str:
        """A robots.txt with the same meaning for us, and nothing else."""
        lines: list[tuple[str, str]] = []
        for rules, agents in self._training_groups.items():
            lines += [*(("user-agent", agent) for agent in agents), *rules]
        lines += [("user-agent", "*"), *self._lines, *self._usage_lines, *(("sitemap", url) for url in self.sitemaps)]
        lines += [("license", url) for url in self.licenses]
        return "\n".join(f"{name}: {value}" for name, value in lines)


def _sorted_rules(lines: Sequence[tuple[str, str]]) -> list[Rule]:
    rules = (path_rule(value, name == "allow") for name, value in lines if name != "crawl-delay" and value)
    return sorted(rules, key=lambda rule: (-rule.length, not rule.allow))


def _training_groups(records: list[tuple[str, str]]) -> dict[tuple[tuple[str, str], ...], list[str]]:
    """The training crawlers by their rules. There are none where the file names us, since it then says what we may."""
    groups = _groups(records, ("crawl-delay", "content-signal"), TRAINING_CRAWLERS | {PRODUCT_TOKEN})
    by_rules: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for agent, lines in () if PRODUCT_TOKEN in groups or len(groups) < LEAST_BANS else groups.items():
        rules = tuple(dict.fromkeys(line for line in lines if line[0] in ("allow", "disallow") and line[1]))
        if any(name == "disallow" for name, _ in rules):
            by_rules.setdefault(rules, []).append(agent)
    return by_rules


def _our_lines(
    records: list[tuple[str, str]], not_rules: tuple[str, ...], our_name: str = PRODUCT_TOKEN
) -> list[tuple[str, str]]:
    """The lines of the groups that name us, or else of the groups for everyone."""
    groups = _groups(records, not_rules, {PRODUCT_TOKEN, "*"})
    return groups.get(our_name, groups.get("*", []))


def _groups(
    records: list[tuple[str, str]], not_rules: tuple[str, ...], wanted: Collection[str]
) -> dict[str, list[tuple[str, str]]]:
    """The lines for each of these agents that the file names."""
    groups: dict[str, list[tuple[str, str]]] = {}
    agents: set[str] = set()
    in_rules = False
    for name, value in records:
        if name == "user-agent":
            if in_rules:
                agents = set()
                in_rules = False
            token = _TOKEN.match(value.lower())
            if token and token[0] in wanted:
                agents.add(token[0])
                groups.setdefault(token[0], [])
        else:
            in_rules = in_rules or name not in not_rules
            for agent in agents:
                groups[agent].append((name, value))
    return groups


def _licenses(records: list[tuple[str, str]]) -> list[str]:
    """The License lines of the groups that name us, or else those for everyone. Another bot's never count."""
    in_groups = [record for record in records if record[0] != _LICENSE_FOR_ALL]
    ours = [value for name, value in _our_lines(in_groups, ()) if name == "license"]
    for_any_agent = [value for name, value in _our_lines(in_groups, (), "*") if name == "license"]
    for_all = [value for name, value in records if name == _LICENSE_FOR_ALL]
    return list(dict.fromkeys(ours or for_any_agent or for_all))[:MAX_LICENSES]


def _records(text: str) -> Iterator[tuple[str, str]]:
    """Each line's field and value. A License line in a paragraph of its own is, like a Sitemap line, in no group."""
    in_group = False
    last_name = None
    for line in re.split(r"\r\n|\r|\n", text):
        record = _LINE.fullmatch(" ".join(line.partition("#")[0].split()))
        if record and (name := _FIELDS.get(re.sub("[ _-]", "", record[1].lower()))):
            in_group = in_group or name not in ("license", "sitemap", *_USAGE)
            last_name = name
            yield _LICENSE_FOR_ALL if name == "license" and not in_group else name, record[2]
        elif not line.strip() and last_name != "user-agent":
            in_group = False


def _with_path(value: str) -> tuple[Rule, str]:
    path, _, preference = value.partition(" ") if value.startswith("/") else ("", "", value)
    return path_rule(path), preference


def _seconds(value: str) -> float:
    number = _SECONDS.match(value)
    seconds = float(number[0].replace(",", ".")) if number else 0.0
    return seconds if math.isfinite(seconds) else 1e12
