"""Who wrote a page: by its JSON-LD, its meta tags or its byline. A forum's thread is by its first poster."""

import re

from crawler_lib.extract.html.facts.clues import Clues, tidy, words_of
from crawler_lib.extract.html.linked_data import is_a, string_of
from crawler_lib.extract.html.reading.inline import without_marks
from crawler_lib.extract.html.reading.roles import class_of

MOST_AUTHORS = 20
LONGEST_NAME = 80
MOST_MARKS = 12
NEAR = 25  # blocks below the headline
_METAS = (
    "citation_author",
    "dc.creator",
    "dcterms.creator",
    "parsely-author",
    "sailthru.author",
    "article:author",
)
_BY = (
    r"(?:(?:written|posted|published|authored|story|words|article|started|submitted) )?by"
    r"|(?:about the )?authors?|autor|auteur|von|par|por|作者"
)
_LABEL = re.compile(rf"(?i)^(?:{_BY})\b\s*[:：]?\s*")
_BYLINE = re.compile(rf"(?i)(?:^|[|•·—–] ?|\d,? |post was )(?:{_BY})[:： ]\s*(?=\S)")
_NAME_END = re.compile(
    r"(?i)\s*[|•·⋅(/<—–»]|\s-\s|\s(?:on|in|at|am|le|el|is)\s|,?\s*\b(?:published|updated|posted|last|reviewed|edited)"
    r"|,?\s*(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d|,?\s\d|\n"
)
_NO_NAME = re.compile(
    r"(?i)https?:|www\.|@\w+\.|^[\W\d]*$|\b(?:sign|log) ?(?:in|up)\b|\w\.\w+\.\w+\.\w"
    r"|^(?:admin\w*|webmaster|authors?|unknown|undefined|anonymous|null|none|user|guest|by|share|home|blog|article)$"
)
_OF_A_FIRM = re.compile(r"(?i)\b(?:inc|llc|ltd|gmbh|co|com|corp\w*|group|company|news|media|services?|solutions)\b")
_PARTICLES = ("and", "&", "de", "van", "von", "der", "da", "di")
_NOT_OF_THE_PAGE = re.compile(r"(?i)comment|related|testimonial|review|quote|card")


def find_author(clues: Clues, is_dated: bool) -> str:
    """A shop's or a firm's pages name their owner in the same places, so most count only on an article."""
    is_article = is_dated or bool(clues.article) or clues.meta("og:type") == "article"
    names = _in_linked_data(clues) or _in_metas(clues, _METAS)
    if not (names or clues.is_listing):
        names = _in_author_tag(clues, is_dated) or _in_byline(clues) or _in_marked_element(clues, is_article)
    if not names and is_dated:
        names = _in_preview_card(clues)
    return ", ".join(list(dict.fromkeys(names))[:MOST_AUTHORS])


def _in_linked_data(clues: Clues) -> list[str]:
    for article in clues.data.articles:
        authors = article.get("author") or article.get("creator")
        names = []
        for author in authors if isinstance(authors, list) else [authors]:
            if isinstance(author, dict):
                thing = author if "name" in author else clues.data.named(author.get("@id"))
                author = "" if is_a(thing, ("Organization",)) else string_of(thing, "name")
            if isinstance(author, str) and (name := _name(tidy(author))):
                names.append(name)
        if names and not _is_the_site(names, clues):
            return names
    return []


def _in_metas(clues: Clues, tags: tuple[str, ...]) -> list[str]:
    for tag in tags:
        names = [name for value in clues.metas.get(tag, [])[:MOST_AUTHORS] if (name := _name(tidy(value)))]
        if names and not _is_the_site(names, clues):
            return [" ".join(name.split(", ")[::-1]) if tag == "citation_author" else name for name in names]
    return []


def _is_the_site(names: list[str], clues: Clues) -> bool:
    """Whether the names are those of the site, and no byline says that a person has the same."""
    return words_of(" ".join(names)) == words_of(clues.meta("og:site_name")) and not clues.outline.bylines


def _in_author_tag(clues: Clues, is_dated: bool) -> list[str]:
    name = _name(clues.meta("author"))
    if not name or words_of(name) <= words_of(clues.meta("og:site_name")):
        return []
    is_person = _is_like_a_name(name.partition(",")[0]) and "".join(name.lower().split()) not in clues.url
    return [name] if is_dated or is_person else []


def _in_preview_card(clues: Clues) -> list[str]:
    labelled = (f"twitter:data{number}" for number in "12" if clues.meta(f"twitter:label{number}") == "Written by")
    return _in_metas(clues, tuple(labelled))


def _in_byline(clues: Clues) -> list[str]:
    blocks = clues.outline.blocks
    for place, text in clues.near_headline(before=3, after=10):
        if _LABEL.fullmatch(text) and place + 1 < len(blocks):
            text = f"by {without_marks(blocks[place + 1].text[:LONGEST_NAME])}"
        by = _BYLINE.search(text)
        name = _name_in_line(text[by.end() :]) if by else ""
        if name and (not name[0].islower() or (" " not in name and not text.endswith("."))):
            return [name]
    return []


def _in_marked_element(clues: Clues, is_article: bool) -> list[str]:
    """The first element whose class or address says that it holds an author. Inner ones go before what holds them."""
    marks = [one for one in clues.outline.bylines if one[0] >= clues.headline_at - 3][:MOST_MARKS]
    stated = [one for one in marks if one[1].attrs.get("itemprop") == "author"]
    marks = stated[:1] + marks
    for number, (place, element) in enumerate(marks):
        if place > clues.headline_at + NEAR and not is_article:
            break
        if _NOT_OF_THE_PAGE.search(f"{class_of(element)} {class_of(element.parent)}"):
            continue
        holder = element.css_first("[itemprop=name]") or element
        words = (holder.attrs.get("content") or holder.text(separator="\n")).strip()
        later = marks[number + 1][1].text().strip() if number + 1 < len(marks) else ""
        if later and later != words and later in words and _name_in_line(later):
            continue
        name = _name_in_line(_LABEL.sub("", words[: 3 * LONGEST_NAME]).strip())
        is_link = element.tag == "a"
        is_handle = " " not in name and len(name) > 3 and (is_article or "user" in class_of(element).lower())
        person = name.partition(",")[0]
        if is_handle or _is_like_a_name(person.title() if is_link else person) or (name and stated and not number):
            return [tidy(name)]
    return []


def _is_like_a_name(text: str) -> bool:
    words = [word for word in text.split() if word not in _PARTICLES]
    is_titled = all(word[0].isupper() and word.strip(".").replace("-", "").isalpha() for word in words)
    return 2 <= len(words) <= 4 and is_titled and not text.isupper() and not _OF_A_FIRM.search(text)


def _name_in_line(line: str) -> str:
    line = _LABEL.sub("", line)
    end = _NAME_END.search(line)
    name = _name(line[: end.start()] if end else line)
    is_sentence = sum(word.islower() and word not in _PARTICLES for word in name.split()) > 1
    return "" if is_sentence or name[:1].isdigit() or name.count(" ") > 8 else name


def _name(value: str) -> str:
    name = _LABEL.sub("", value) if value.lower().startswith(("by", "written", "posted", "author")) else value
    name = name.strip(" ,:;-@")
    return "" if not 1 < len(name) <= LONGEST_NAME or _NO_NAME.search(name) else name
