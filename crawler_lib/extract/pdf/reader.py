"""Reads a PDF's text, title and links, or says why it cannot be read."""

import ctypes
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from crawler_lib.extract.blocks import Block
from crawler_lib.extract.content import Content
from crawler_lib.extract.html.text import MAX_TITLE_CHARACTERS
from crawler_lib.extract.parsers import Parser
from crawler_lib.extract.pdf.blocks import blocks_of
from crawler_lib.extract.pdf.characters import NO_CHARACTER, clean_text, reads_as_words
from crawler_lib.extract.pdf.columns import columns_of
from crawler_lib.extract.pdf.facts import PROPERTIES, set_facts
from crawler_lib.extract.pdf.flow import stretches_of
from crawler_lib.extract.pdf.lines import Line, lines_of
from crawler_lib.extract.pdf.margins import text_and_notes, without_line_numbers
from crawler_lib.extract.pdf.paragraphs import Grouper
from crawler_lib.extract.pdf.rows import rows_of
from crawler_lib.extract.pdf.running import without_running_lines
from crawler_lib.extract.pdf.runs import Run, runs_of
from crawler_lib.extract.pdf.xmp import reservations_in, xmp_of
from crawler_lib.extract.text_links import as_links, urls_in
from crawler_lib.extract.writers.markdown import write_markdown
from crawler_lib.extract.writers.plain import write_plain
from crawler_lib.records.rows import Page
from crawler_lib.records.vocabulary import Reason
from crawler_lib.settings.model import LONGEST_URL, Settings

VERSION = "2"
MAX_PAGES = 2_000
MOST_UNMAPPED = 0.1  # of the characters. Fewer are symbols or a figure's labels, and only they are left out.
STAMP_CHARACTERS, STAMP_SIZE = 150, 14  # a scanned page can have such text, as its scanner's name. A slide's is larger.
_MAY_COPY = 1 << 4


class _UnreadableError(Exception):
    """Its argument is the `Reason`."""


def read_pdf(page: Page, body: bytes, settings: Settings) -> Content:
    parser = Parser.of_settings("pdf", settings.text_format)
    content = Content(parser=parser.name(VERSION))
    try:
        with closing(pdfium.PdfDocument(body)) as document:
            pages, anchors, scanned = _read_pages(document)
            properties = {name: _property(document, name) for name in PROPERTIES}
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        content.reason = Reason.PDF_ENCRYPTED if is_locked else Reason.PDF_BROKEN
        return content
    except _UnreadableError as error:
        content.reason = error.args[0]
        return content
    xmp = xmp_of(body)
    content.metas = reservations_in(xmp)
    visible = sum(len(run.text) + 1 for runs in pages for run in runs)
    blocks = _blocks([[run for run in runs if not run.is_unmapped] for runs in pages])
    content.text = (write_markdown if parser.markdown else write_plain)(blocks) or None
    if visible:  # a scanned page is taken to have as much text as the others
        kept = sum(len(block.text) + 1 for block in blocks)
        content.kept_share = min(kept / visible, 1.0) * (1 - scanned / len(pages))
    is_packet = not xmp.startswith(b"%PDF")  # the whole file would have its images' metadata too
    set_facts(content, properties, xmp.decode(errors="replace") if is_packet else "", blocks)
    # A URL in the text may have been broken across lines, so those count only where none can be clicked.
    anchors = anchors or [anchor for block in blocks for anchor in urls_in(block.text)]
    content.links, content.links_dropped = as_links(anchors, page.url, settings.max_links_per_page)
    return content


def _read_pages(document: pdfium.PdfDocument) -> tuple[list[list[Run]], list[tuple[str, str]], int]:
    """Each page's runs, the links' targets with their text, and the number of scanned pages."""
    if len(document) > MAX_PAGES:
        raise _UnreadableError(Reason.PDF_TOO_MANY_PAGES)
    if not raw.FPDF_GetDocPermissions(document.raw) & _MAY_COPY:
        raise _UnreadableError(Reason.PDF_ENCRYPTED)
    pages, anchors, scanned = list[list[Run]](), dict[str, str](), 0
    # Ghostscript writes many a space as a wider step between two letters, which PDFium does not take for one.
    by_character = "Ghostscript" in _property(document, "Producer")
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as text_page:
            pages.append(runs_of(page, text_page, by_character, is_first=number == 0))
            scanned += _is_scanned(page, pages[-1])
            for target, box in _links(document, page):
                if target not in anchors:
                    anchors[target] = " ".join(clean_text(text_page.get_text_bounded(*box)).split())
    if 2 * scanned > len(pages):
        raise _UnreadableError(Reason.PDF_SCAN)
    runs = [run for runs in pages for run in runs]
    _trust_latin_bitmaps([run for run in runs if run.is_unmapped and run.is_bitmap])
    mapped = "".join(run.text for run in runs if not run.is_unmapped)
    if len(NO_CHARACTER.sub("", mapped)) < (1 - MOST_UNMAPPED) * sum(len(run.text) for run in runs):
        raise _UnreadableError(Reason.PDF_NO_FONT_MAP)
    return pages, list(anchors.items()), scanned


def _trust_latin_bitmaps(runs: list[Run]) -> None:
    """TeX's bitmap fonts map no characters, but for Latin letters their codes are the characters."""
    latin = [run for run in runs if 2 * len(run.text.encode("ascii", "ignore")) > len(run.text)]
    if reads_as_words(" ".join(run.text for run in latin)):
        for run in latin:
            run.is_unmapped = False


def _blocks(pages: list[list[Run]]) -> list[Block]:
    sizes = Counter[float]()
    for run in (run for runs in pages for run in runs):
        sizes[run.size] += 1 if run.is_monospace else len(run.text)
    if not sizes:
        return []
    body_size = sizes.most_common(1)[0][0]
    rows = without_running_lines([rows_of(without_line_numbers(runs, body_size)) for runs in pages], body_size)
    lines: list[Line] = []
    for page in rows:
        for stretch in stretches_of([run for row in page for run in row]):
            for column in columns_of(rows_of(stretch)):
                for part in text_and_notes(column):
                    lines += lines_of(part, len(pages))
    return list(blocks_of(Grouper(lines, body_size).groups(), body_size))


def _is_scanned(page: pdfium.PdfPage, runs: list[Run]) -> bool:
    """Whether a page has an image and no text, or next to none on images that cover it."""
    if sum(len(run.text) for run in runs) > STAMP_CHARACTERS or any(run.size > STAMP_SIZE for run in runs):
        return False
    boxes = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE], max_depth=3)]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(boxes) and (not runs or covered > 0.7 * page.get_width() * page.get_height())


def _links(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[tuple[str, tuple[float, ...]]]:
    position, link, box = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    target = ctypes.create_string_buffer(LONGEST_URL)
    while raw.FPDFLink_Enumerate(page.raw, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and 1 < raw.FPDFAction_GetURIPath(document.raw, action, target, len(target)) <= len(target):
            raw.FPDFLink_GetAnnotRect(link, box)
            (bottom, top), href = sorted((box.bottom, box.top)), target.value.decode(errors="replace")
            yield href, (box.left, bottom, box.right, top)


def _property(document: pdfium.PdfDocument, name: str) -> str:
    """One of the file's properties. It is empty if it is missing, or too long to be true."""
    buffer = ctypes.create_string_buffer(4 * MAX_TITLE_CHARACTERS)
    size = raw.FPDF_GetMetaText(document.raw, name.encode(), buffer, len(buffer))
    return " ".join(clean_text(buffer.raw[: size - 2].decode("utf-16-le", "ignore")).split())
