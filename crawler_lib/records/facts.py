"""What a reader learns of a page beside its text.

A field here is a column of `documents`, of `corpus` and of every export, and `--where` can name it. So a new fact needs
only its line here, and a reader that sets it.
"""

from dataclasses import dataclass, field, fields
from typing import Any


def _fact(comment: str) -> Any:
    return field(default=None, metadata={"comment": comment})


@dataclass(slots=True, kw_only=True)
class PageFacts:
    title: str | None = _fact("The page's title")
    kept_share: float | None = _fact("The share of the page's visible text that its main text has")
    media_type: str | None = _fact("What the page was, such as text/html or application/pdf")

    def take_facts(self, other: "PageFacts") -> None:
        for name in FACTS:
            setattr(self, name, getattr(other, name))


FACTS = tuple(one.name for one in fields(PageFacts))


def with_facts(*columns: str) -> list[str]:
    """These columns, and then the facts that are not among them."""
    return list(dict.fromkeys([*columns, *FACTS]))
