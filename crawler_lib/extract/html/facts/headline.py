"""A page's headline: the heading that its title names, or else the title without the site's name."""

import re

from crawler_lib.extract.html.facts.clues import Clues, tidy, words_of
from crawler_lib.extract.html.linked_data import string_of
from crawler_lib.extract.html.reading.inline import without_marks

LONGEST_HEADLINE = 300
MOST_HEADINGS = 12
LEAST_LIKENESS = 0.25
_SEPARATOR = re.compile(r" +(?:[-–—|•·»«/]|::?) +|\s*[|｜_]\s*(?![a-z_])")


def find_headline(clues: Clues) -> str:
    """It also notes where the headline stands."""
    site = words_of(clues.meta("og:site_name"))
    stated = [tidy(string_of(clues.article, "headline")), clues.meta("og:title", "twitter:title"), clues.title]
    titles = [_without_site(title, site, clues.url) for title in stated if title]
    title_words = [words_of(title) for title in titles]
    last_words = words_of(_SEPARATOR.split(clues.title)[-1])
    best = ""
    best_score = 0.0
    headings = [(place, block) for place, block in enumerate(clues.outline.blocks) if 0 < block.level <= 3]
    tops = [one for one in headings if one[1].level == 1][:MOST_HEADINGS]
    for place, block in tops + [one for one in headings if one[1].level > 1][:MOST_HEADINGS]:
        text = without_marks(block.text)
        words = words_of(text)
        if not words or len(text) > LONGEST_HEADLINE:
            continue
        likeness = max([2 * len(words & other) / (len(words) + len(other)) for other in title_words], default=0.0)
        is_site = words in (site, last_words) and likeness < 0.9
        score = likeness + 0.6 if block.level == 1 and not is_site else likeness if likeness > 0.8 else 0.0
        if score > best_score:
            best, best_score = text, score
            clues.headline_at = place
    # A heading that shares next to nothing with the title is a slogan, unless the title is only the site's name.
    if best and (best_score > 0.6 + LEAST_LIKENESS or not titles or (len(title_words[0]) < 3 and len(tops) == 1)):
        return best
    if not best and titles:
        clues.headline_at = next((place for place, one in enumerate(clues.outline.blocks) if one.text == titles[0]), -1)
    return titles[0][:LONGEST_HEADLINE] if titles else ""


def _without_site(title: str, site: set[str], url: str) -> str:
    parts = _SEPARATOR.split(title)
    if len(parts) == 1:
        return title
    host = "".join(url.split("/")[2:3]).replace("-", "").replace(".", "")

    def is_site(part: str) -> bool:
        return words_of(part) == site or "".join(filter(str.isalnum, part.lower())) in host

    longest = max((part for part in parts if not is_site(part)), key=len, default=parts[0])
    if is_site(parts[-1]) and not is_site(parts[0]) and "|" not in title[: title.rfind(parts[-1]) - 3]:
        return title[: title.rfind(parts[-2]) + len(parts[-2])]
    return longest if is_site(parts[0]) or parts[0].lower() in ("home", "index", "welcome") else parts[0]
