"""What a reader learns of a page beside its text.

A field here is a column of `documents`, of `corpus` and of every export, and `--where` can name it. So a new fact needs
only its line here, and a reader that sets it.
"""

from dataclasses import dataclass, fields


@dataclass(slots=True, kw_only=True)
class PageFacts:
    title: str | None = None
    kept_share: float | None = None  # of the visible text
    media_type: str | None = None

    def take_facts(self, other: "PageFacts") -> None:
        for name in FACTS:
            setattr(self, name, getattr(other, name))


FACTS = tuple(one.name for one in fields(PageFacts))


def with_facts(*columns: str) -> list[str]:
    """These columns, and then the facts that are not among them."""
    return list(dict.fromkeys([*columns, *FACTS]))
