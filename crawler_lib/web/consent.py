"""What a site says of training on its pages, by each signal's own specification. docs/corpus.md names them."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from crawler_lib.records.rows import Header, Signal
from crawler_lib.web.path_rules import RuleIndex, path_rule
from crawler_lib.web.robots import Robots
from crawler_lib.web.rsl import PERMITS, RSL

TDM_PATH = "/.well-known/tdmrep.json"
TDM = "tdm-reservation"
CONTENT_SIGNAL = "content-signal"
CONTENT_USAGE = "content-usage"
AI_CRAWLER_BAN = "ai-crawler-ban"
UNREADABLE_FILE = "the file cannot be read"
UNREAD_TDM = "? /"  # in place of the rules of a tdmrep.json that could not be had
MAX_TDM_RULES = 1_000
MAX_EVIDENCE = 200
UNREAD_ROBOTS = Signal("robots", "robots.txt", UNREADABLE_FILE)  # of an archive. A crawl waits for the file.
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
# All but `train-ai` are from the vocabulary's earlier drafts, or the later spelling of that one.
_TRAINING = ("train-ai", "ai-train", "train-genai", "genai", "ai")
_WIDER_USES = ("tdm", "bots", "all")


def tdm_rules(body: bytes) -> str:
    """The valid rules of a tdmrep.json, in their order, each as a line of value and pattern."""
    try:
        listed = json.loads(body)
    except (ValueError, RecursionError):
        return ""
    rules = [rule for rule in (listed if isinstance(listed, list) else [listed]) if isinstance(rule, dict)]
    return "\n".join(
        f"{rule[TDM]} {location}"
        for rule in rules[:MAX_TDM_RULES]
        if str(rule.get(TDM)) in ("0", "1") and isinstance(location := rule.get("location"), str)
        if location.isprintable()
    )


def site_signals(robots: Robots, tdm: str, target: str) -> list[Signal]:
    """What an origin's two files say of a path. Of the TDM rules, the first that matches counts."""
    signals = [Signal(name, "robots.txt", value[:MAX_EVIDENCE]) for name, value in robots.usage_of(target)]
    if banned := robots.banned_training_crawlers(target):
        signals.append(Signal(AI_CRAWLER_BAN, "robots.txt", "closed to " + ", ".join(banned)[:MAX_EVIDENCE]))
    values, index = _parsed_tdm(tdm)
    return signals + [Signal(TDM, "tdmrep.json", values[position]) for position in islice(index.matching(target), 1)]


@lru_cache(maxsize=1_000)
def _parsed_tdm(tdm: str) -> tuple[list[str], RuleIndex]:
    lines = tdm.splitlines()
    values = [UNREADABLE_FILE if line == UNREAD_TDM else line[0] for line in lines]
    return values, RuleIndex([path_rule(line[2:]) for line in lines])


def opt_outs(site: Sequence[Signal], headers: Sequence[Header], metas: Sequence[tuple[str, str]]) -> Iterator[Signal]:
    """The signals that refuse training, robots directives aside."""
    tdm = [signal for signal in site if signal.name == TDM]
    for source, pairs in (("header", headers), ("meta", metas)):  # each supersedes the one before
        values = [part.strip() for name, value in pairs if name == TDM for part in value.split(",")]
        if stated := max((value for value in values if value in ("0", "1")), default=None):
            tdm.append(Signal(TDM, source, stated))
    if tdm and tdm[-1].value != "0":
        yield tdm[-1]
    yield from (signal for signal in site if signal == UNREAD_ROBOTS)
    # Here the most restrictive statement holds, wherever it stands.
    for name, refuses in ((CONTENT_SIGNAL, _signal_refuses), (CONTENT_USAGE, _usage_refuses)):
        yield from (signal for signal in site if signal.name == name and refuses(signal.value))
        lines = [value for field, value in headers if field == name]
        if header := next(filter(refuses, (", ".join(lines), *lines)), None):
            yield Signal(name, "header", header[:MAX_EVIDENCE])
    yield from (signal for signal in site if signal.name == RSL and signal.value != PERMITS)
    # It is last, so that the first of a page's signals says whether it has any other.
    yield from (signal for signal in site if signal.name == AI_CRAWLER_BAN)


def _signal_refuses(value: str) -> bool:
    return "ai-train=no" in re.split(r"[\s,;]+", " ".join(value.lower().split()).replace(" =", "=").replace("= ", "="))


def _usage_refuses(value: str) -> bool:
    """Whether a Content-Usage value refuses training.

    The last of a repeated key counts, and only y and n are values. A `y` for training lifts an `n` for a wider use.
    """
    members = (member.partition(";")[0].strip(" \t").partition("=") for member in _STRING.sub('""', value).split(","))
    stated = {key: token for key, _, token in members}
    training = {stated.get(use) for use in _TRAINING}
    return "n" in training or ("y" not in training and any(stated.get(use) == "n" for use in _WIDER_USES))
