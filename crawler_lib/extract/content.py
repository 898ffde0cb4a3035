"""What a reader finds in a body, whatever its media type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from crawler_lib.extract.directives import Meta
from crawler_lib.extract.parsers import Extraction, Parser
from crawler_lib.records.facts import PageFacts
from crawler_lib.records.rows import FieldValue, Link, Listed, Page, Signal
from crawler_lib.settings.model import Settings


@dataclass(slots=True)
class Content(PageFacts):
    """A reader sets what its format has. `document` adds consent, hashes and the change since the last visit."""

    parser: str | None = None  # the extractor's name and version, as in `quick/2`
    text: str | None = None
    reason: str | None = None  # why a file of its type cannot be read
    charset: str | None = None
    license_evidence: str | None = None
    canonical: str | None = None
    metas: Sequence[Meta] = ()
    links: list[Link] = field(default_factory=list)
    links_dropped: int = 0
    listings: list[Listed] = field(default_factory=list)  # its feeds and sitemaps, and the images to download
    signals: list[Signal] = field(default_factory=list)  # of a licence that it holds
    fields: list[FieldValue] = field(default_factory=list)
    redirect: tuple[str, str | None] | None = None  # the normal forms of the URL that it forwards to at once
    # Reads the body with another parser, such as the one that read its last copy.
    read_with: Callable[[Parser], Extraction] | None = None


# It takes the response, its body and the settings.
Reader = Callable[[Page, bytes, Settings], Content]
