"""What a PDF says of itself, in its properties, its XMP and the words on its first and last pages."""

import re
import time
from collections.abc import Mapping, Sequence
from html import unescape

from crawler_lib.extract.blocks import Block
from crawler_lib.extract.content import Content
from crawler_lib.extract.dates import day_of, is_plausible
from crawler_lib.extract.html.text import MAX_TITLE_CHARACTERS
from crawler_lib.extract.licenses import license_at, license_named, stated_in

PROPERTIES = ("Title", "Author", "Subject")
EDGE_BLOCKS = 40  # at each end, in which a statement of the licence is looked for
# A file's name, or an editor's default
_NO_TITLE = re.compile(
    r"(?i)untitled.*|undefined|null|microsoft \w+ - .*|.*\.(?:docx?|dvi|pdf|tex|odt|indd|qxd|rtf|ps|pptx?)|[\W\d]*"
)
# A computer's account is one word, or says what it is.
_NO_AUTHOR = re.compile(r"(?i)[!-~]*|.*\b(?:user|admin\w*|owner|unknown|anonymous|microsoft|windows|author)\b.*")
# The day on which the file was made says nothing of its publication, so only these count.
_PUBLISHED = ("prism:publicationDate", "prism:coverDate", "dcterms:issued")
_LICENSES = ("cc:license", "dcterms:license", "xmpRights:WebStatement", "xmpRights:UsageTerms", "dc:rights")


def set_facts(content: Content, properties: Mapping[str, str], xmp: str, blocks: Sequence[Block]) -> None:
    headings = sorted((block for block in blocks[:10] if block.level), key=lambda block: block.level)
    heading = headings[0].text[:MAX_TITLE_CHARACTERS] if headings else None
    stated = None if _NO_TITLE.fullmatch(properties["Title"]) else properties["Title"][:MAX_TITLE_CHARACTERS]
    content.title = stated or heading
    content.headline = heading if headings and headings[0].level == 1 and not stated else stated
    content.author = None if _NO_AUTHOR.fullmatch(properties["Author"]) else properties["Author"].rstrip(",; ")
    content.description = properties["Subject"] if " " in properties["Subject"] else None
    days = (day_of(_value(xmp, name)) for name in _PUBLISHED)
    content.published_on = next((day for day in days if day and is_plausible(day, time.time())), None)
    for name in _LICENSES:
        value = _value(xmp, name)
        if found := license_at(value) or (license_named(value) or ("",))[0]:
            content.license, content.license_evidence = found, f"XMP's {name}: {value[:200]}"
            return
    for block in (*blocks[:EDGE_BLOCKS], *blocks[-EDGE_BLOCKS:]):
        if not block.rows and re.search(r"(?i)\bthis\b|©", block.text) and (own := stated_in(block.text)):
            content.license, content.license_evidence = own, f"a statement: {block.text[:200]}"
            return


def _value(xmp: str, name: str) -> str:
    """A property's first value, whether it is written as an attribute, an element or a list."""
    found = re.search(
        rf"""{name}(?:\s*=\s*["']|\s[^<>]{{0,80}}resource=["']|(?:[^<>]{{0,99}}>\s*<rdf:\w+){{0,2}}[^<>]{{0,99}}>)([^<"']{{1,500}})""",
        xmp,
    )
    return " ".join(unescape(found[1]).split()) if found else ""
