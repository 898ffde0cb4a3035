"""What `forget` has done, or would do."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Erased:
    urls: int = 0
    pages: int = 0
    texts: int = 0
    shared_texts: int = 0  # which stay, since URLs on other domains have them too
    anchors: int = 0
    copies: list[str] = field(default_factory=list)  # on the same domain, which went too
    other_copies: list[str] = field(default_factory=list)  # on other domains, or home pages, which stay
    unmatched: dict[str, list[str]] = field(default_factory=dict)  # targets that cover no known URL, and what is near
