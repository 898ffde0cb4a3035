"""The day on which a page was first published: by its JSON-LD, its meta tags, its byline or its address."""

import re
import time
from collections.abc import Iterator
from datetime import date

from crawler_lib.extract.dates import day_of, first_date, is_plausible
from crawler_lib.extract.html.facts.clues import Clues
from crawler_lib.extract.html.linked_data import string_of

_METAS = (
    "article:published_time",
    "citation_publication_date",
    "citation_date",
    "datepublished",
    "og:article:published_time",
    "og:published_time",
    "dcterms.issued",
    "dc.date.issued",
    "parsely-pub-date",
    "sailthru.date",
    "pubdate",
    "publishdate",
    "publish-date",
    "publish_date",
    "publication_date",
    "dcterms.created",
    "dc.date",
    "dcterms.date",
    "date",
)
_NOT_PUBLICATION = re.compile(
    r"(?i)updat|modif|edited|revis|reviewed|joined|regist|since|until|ends|expir|deadline|deliver|release"
    r"|aktualis|mis à jour|actualiz"
)
_IN_ADDRESS = re.compile(r"/((?:19|20)\d\d[/-]\d\d[/-]\d\d)[/-]")
LONGEST_DATELINE = 120


def find_date(clues: Clues, seen_at: float) -> date | None:
    """A stamp is believed even against an archive's clock. A date on show that was still to come is an event's."""
    for days, latest in ((_stamps(clues), max(time.time(), seen_at)), (_on_show(clues), seen_at)):
        for day in days:
            if day and is_plausible(day, latest):
                return day
    return None


def _stamps(clues: Clues) -> Iterator[date | None]:
    for article in clues.data.articles:
        yield day_of(string_of(article, "datePublished") or string_of(article, "dateCreated"))
    if clues.is_listing:
        return
    for name in _METAS:
        yield day_of(clues.meta(name))


def _on_show(clues: Clues) -> Iterator[date | None]:
    if clues.is_listing:
        return
    if in_address := _IN_ADDRESS.search(clues.url):
        yield day_of(in_address[1])
    yield from _in_datelines(clues)
    yield from _in_time_elements(clues)


def _in_datelines(clues: Clues) -> Iterator[date]:
    blocks = clues.outline.blocks
    for place, text in clues.near_headline(before=3, after=12):
        found = first_date(text) if len(text) <= LONGEST_DATELINE and not blocks[place].rows else None
        if found:
            label = text[: found[1]] + (blocks[place - 1].text if len(blocks[place - 1].text) < 20 else "")
            is_in_sentence = sum(word.islower() for word in text.split()) > 6
            if not is_in_sentence and not _NOT_PUBLICATION.search(label):
                yield found[0]


def _in_time_elements(clues: Clues) -> Iterator[date | None]:
    """One that is marked as the page's date. Or else the first of a thread's, where the others come after it."""
    days = []
    for element in clues.elements.times[:20]:
        attributes = element.attributes
        day = day_of(attributes.get("datetime") or element.text())
        marks = f"{attributes.get('itemprop')} {attributes.get('class')}".lower()
        around = element.parent.text()[:60] if element.parent else ""
        if day and ("datepublished" in marks or "pubdate" in attributes):
            yield day
        elif day and not _NOT_PUBLICATION.search(f"{marks} {around}"):
            days.append(day)
    if days and days[0] == min(days[:5]):
        yield days[0]
