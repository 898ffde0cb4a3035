"""Pages that answer 200 and hold no content.

They say so in a few words. So a longer text is never junk, unless it is a server's own default page or listing.
"""

import re

from crawler_lib.corpus.labels import junk_phrases as phrases
from crawler_lib.records.vocabulary import Exclusion

MOST_WORDS_BY_TEXT = 60
MOST_WORDS_BY_TITLE = 200
MOST_WORDS_OF_A_DEFAULT_PAGE = 600
LEAST_WORDS_OF_A_HEADLINE = 3
LEAST_WORDS_OF_A_STORY = 15
START_CHARACTERS = 2_000


def _any_of(*alternatives: str) -> str:
    return f"(?:{'|'.join(alternatives)})"


_NOT_FOUND = _any_of(*phrases.NOT_FOUND)
_says_not_found = re.compile(_any_of(_NOT_FOUND, *phrases.NOT_FOUND_IN_A_SENTENCE)).search
# A word or two may stand around the phrase, as in "Oops! Error 404" or "Sorry, page not found".
_is_not_found_title = re.compile(
    rf"(?:\w+[!,，]\W*)?(?:\w+ )?(?:404(?: error)?\W*)?{_NOT_FOUND}(?:\W*404\W*)?"
).fullmatch
_is_status_title = re.compile(
    r"(?:oops\W+|\w+ )?404(?:\W*\w+)?(?:\W*not found)?|(?:error )?not(?:hing)? found"
).fullmatch
_names_status = re.compile(r"404\W+(?:error\W+)?not found|\berror 404\b|^404\W*$").search
_is_error_word = re.compile(r"err|fehl|fout|fel|feil|błąd|chyba|hiba|hata|ошибк|помилк|错误|エラー|오류|not").search
_explains = re.compile(_any_of(*phrases.EXPLAINS)).search
_says_parked = re.compile(_any_of(*phrases.PARKED)).search
_is_default_page = re.compile(_any_of(*phrases.DEFAULT_PAGES)).fullmatch
_is_unfinished = re.compile(rf"{_any_of(*phrases.UNFINISHED)}\W*").fullmatch
_is_listing = re.compile(
    rf"{_any_of(*phrases.LISTING)} ?(?:/|\S+/$)|\S+ - /(?:.*/)?$|/\S* の(?:インデックス|一覧)"
).match
_is_challenge_title = re.compile(_any_of(*phrases.BOT_CHALLENGE_TITLES)).fullmatch
_says_challenge = re.compile(_any_of(*phrases.BOT_CHALLENGE)).search
_is_shell = re.compile(
    _any_of(*phrases.NEEDS_JAVASCRIPT, rf"^{_any_of(*phrases.LOADING)}\W*(?:please wait\W*)?$")
).search
_TITLE_PARTS = re.compile(r" [-–—·»] |[|:｜]")


def junk_in(text: str, title: str | None, words: int) -> Exclusion | None:
    """The kind of junk that a page is, or None for an honest page."""
    title = _plain(title or "")
    if _is_listing(title or _plain(text[:START_CHARACTERS].partition("\n")[0])):
        return Exclusion.DIRECTORY_LISTING
    if words > MOST_WORDS_OF_A_DEFAULT_PAGE:
        return None
    parts = [part.strip(" .!?…。！") for part in _TITLE_PARTS.split(title)]
    if any(map(_is_default_page, parts)):
        return Exclusion.PLACEHOLDER
    if words > MOST_WORDS_BY_TITLE:
        return None
    headline, _, body = text[:START_CHARACTERS].partition("\n")
    if _is_headline_of_a_story(_plain(headline), title, body):  # such as "Access denied: council shuts the footpath"
        parts = [""]
        title = ""
        text = body
    text = _plain(text[:START_CHARACTERS])
    is_short = words <= MOST_WORDS_BY_TEXT
    if any(map(_is_challenge_title, parts)) or (is_short and _says_challenge(text)):
        return Exclusion.BOT_CHALLENGE
    if _is_soft_404(text, parts, is_short) and not (_explains(title) or (is_short and _explains(text))):
        return Exclusion.SOFT_404
    if _says_parked(text) and (is_short or _says_parked(title) or re.fullmatch(r"[\w.-]+\.\w+", parts[0])):
        return Exclusion.PLACEHOLDER
    if is_short and (_says_parked(title) or _is_unfinished(text) or any(map(_is_unfinished, parts))):
        return Exclusion.PLACEHOLDER
    return Exclusion.JS_SHELL if is_short and _is_shell(text) else None


def _is_headline_of_a_story(first_line: str, title: str, body: str) -> bool:
    """Whether a text opens with its title, which has words of its own after a colon. Then only its body counts."""
    rest = first_line.partition(": ")[2]
    has_own_words = len(rest.split()) >= LEAST_WORDS_OF_A_HEADLINE and not (
        _says_not_found(rest) or _says_challenge(rest)
    )
    has_story = len(body.split()) >= LEAST_WORDS_OF_A_STORY
    return has_own_words and has_story and first_line in title and "404" not in first_line


def _is_soft_404(text: str, title_parts: list[str], is_short: bool) -> bool:
    """A title that only names the status may head an article about it, and so needs the text to agree."""
    if any(map(_is_not_found_title, title_parts)):
        return True
    titles = [part for part in title_parts if _is_status_title(part)]
    is_status = any(part == "404" or _is_error_word(part.replace("404", "")) for part in titles)
    if is_short:
        return bool(is_status or _says_not_found(text) or _names_status(text))
    return bool(is_status and _says_not_found(text) and not _explains(text))


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())
