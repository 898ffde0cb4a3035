"""Reads all the facts of an HTML page."""

from crawler_lib.extract.html.facts.author import find_author
from crawler_lib.extract.html.facts.clues import Clues, tidy
from crawler_lib.extract.html.facts.headline import find_headline
from crawler_lib.extract.html.facts.license import find_license
from crawler_lib.extract.html.facts.published import find_date
from crawler_lib.extract.html.linked_data import string_of
from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.records.facts import PageFacts


def read_facts(page: HtmlPage, url: str, seen_at: float, facts: PageFacts) -> str | None:
    """Set them in `facts`, and return the evidence for the licence."""
    clues = Clues(page, url)
    facts.headline = find_headline(clues) or None
    description = clues.meta("description", "og:description", "twitter:description")
    facts.description = description or tidy(string_of(clues.article, "description")) or None
    facts.published_on = find_date(clues, seen_at)
    facts.author = find_author(clues, is_dated=facts.published_on is not None) or None
    found = find_license(clues)
    facts.license = found[0] if found else None
    return found[1] if found else None
