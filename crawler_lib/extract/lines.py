"""Joins the lines of a paragraph that was laid out for a page, as in a PDF or a text file."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

BULLET = re.compile(r"[•◦▪▫‣⁃■□●○∙·∗*–—\-\uf0b7\uf0a7] +")
NUMBERED = re.compile(r"\(?(\d{1,3}|[a-z]|[ivx]{1,4})[.)] +")
SOFT_HYPHEN = "\u00ad"
_WITHOUT_SPACES = re.compile("[\u0e00-\u0eff\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef]")
_LAST_WORD, _FIRST_WORD = re.compile(r"(\S*?)([^\W\d_]*)[-\u2010]"), re.compile(r"[^\W\d_]*")
_OPEN_URL = re.compile(r"\W*https?:(?:\S*[/_=?&#~.-])?")
_NEVER_A_SYLLABLE = ("and", "und", "oder", "bzw", "sowie")
_AFTER_A_SUSPENDED_HYPHEN = ("or", "to", "en", "of")
# English words that join others by a hyphen, and are seldom a mere syllable.
_FIRST_OF_A_COMPOUND = frozenset(
    "well self half ill cross high low long short full real open third twenty thirty forty fifty sixty seventy eighty "
    "ninety two three five".split()
)
_LAST_OF_A_COMPOUND = frozenset(
    "based known called driven specific related oriented dependent friendly free level scale term year sized defined "
    "dimensional purpose party".split()
)
_SUFFIX = re.compile(r"e[rd]s?|e?st|ing|ly|ness|ish|ity|iz\w+|is\w+|en\w*|age|light\w*|way|hold|lev\w*|teen\w*|fold")
_LONGEST_WORD = 200


class LineJoiner:
    """The document's own words decide whether a hyphen at a line's end belongs to its word."""

    def __init__(self, whole_text: str) -> None:
        self._text = whole_text

    def join(self, lines: Sequence[str]) -> str:
        parts = [lines[0]]
        for line in lines[1:]:
            before = parts[-1]
            last_word = before[-_LONGEST_WORD:].rpartition(" ")[2]
            if before[-1] == SOFT_HYPHEN:
                parts[-1] = before[:-1]
            elif before[-1] in "-\u2010" and len(last_word) > 1:
                parts[-1] = before[:-1] + self._hyphen_between(last_word, line)
            elif not _needs_no_space(last_word, line):
                parts.append(" ")
            parts.append(line)
        return "".join(parts)

    def _hyphen_between(self, last_word: str, line: str) -> str:
        halves, rest = _LAST_WORD.fullmatch(last_word), _FIRST_WORD.match(line)
        assert halves and rest, "both match any text"
        start, end, words = halves[2].lower(), rest[0].lower(), self._words
        if not (start and end) or "/" in halves[1]:
            return "-"
        if words[start + end] or words[f"{start}-{end}"]:
            return "-" * (words[f"{start}-{end}"] > words[start + end])
        if end in _NEVER_A_SYLLABLE:
            return "- "
        if end in _AFTER_A_SUSPENDED_HYPHEN and (words[start] > 0 or re.match(r"\w+ \w+-\w", line)):
            return "- "
        # Typesetters break a word that has a hyphen only at one.
        if "-" in halves[1][1:] or (re.match(r"\w+-\w", line) and start in words):
            return "-"
        if end in _LAST_OF_A_COMPOUND and len(start) > 3 and start not in ("inter", "under", "over"):
            return "-"
        if start in _FIRST_OF_A_COMPOUND and not _SUFFIX.fullmatch(end):
            return "-"
        # The broken word itself counts once for its end, and not at all for its start.
        is_compound = min(len(start), len(end)) >= 3 and words[start] > 0 and words[end] > 1
        return "-" * (is_compound or (line[0].isupper() and not halves[2].isupper()))

    @cached_property
    def _words(self) -> Counter[str]:
        words = Counter[str]()
        for word, count in Counter(self._text.lower().split()).items():
            words[word.strip(".,;:!?()[]\"'“”‘’„«»")] += count
        return words


def _needs_no_space(last_word: str, line: str) -> bool:
    if _OPEN_URL.fullmatch(last_word) and not line[0].isupper():
        return not last_word.endswith("/") or bool(re.match(r"\S*[/_.#=-]\w", line))
    return bool(_WITHOUT_SPACES.match(last_word[-1]) and _WITHOUT_SPACES.match(line))
