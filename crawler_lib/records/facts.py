"""What a reader learns of a page beside its text.

A field here is a column of `documents`, of `corpus` and of every export, and `--where` can name it. So a new fact needs
only its line here, and a reader that sets it.
"""

from dataclasses import dataclass, field, fields
from datetime import date


def _about(comment: str) -> dict[str, str]:
    return {"comment": comment}


@dataclass(slots=True, kw_only=True)
class PageFacts:
    title: str | None = field(default=None, metadata=_about("The page's title"))
    kept_share: float | None = field(
        default=None, metadata=_about("The share of the page's visible text that its main text has")
    )
    media_type: str | None = field(
        default=None, metadata=_about("What the page was, such as text/html or application/pdf")
    )

    headline: str | None = field(default=None, metadata=_about("The headline, without the site's name"))
    description: str | None = field(default=None, metadata=_about("The page's own summary of itself"))
    author: str | None = field(default=None, metadata=_about("Who wrote it, with commas between several"))
    published_on: date | None = field(
        default=None, metadata=_about("The day on which the page says that it was first published")
    )
    license: str | None = field(
        default=None, metadata=_about("The licence that the page states for its text, such as CC-BY-SA-4.0")
    )

    def take_facts(self, other: "PageFacts") -> None:
        for name in FACTS:
            setattr(self, name, getattr(other, name))


FACTS = tuple(one.name for one in fields(PageFacts))


def with_facts(*columns: str) -> list[str]:
    """These columns, and then the facts that are not among them."""
    return list(dict.fromkeys([*columns, *FACTS]))
