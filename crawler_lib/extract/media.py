"""The reader of each media type. A new one needs its reader's file, a line here, and one in `web.media`."""

from crawler_lib.extract.content import Content, Reader
from crawler_lib.extract.html.reader import read_html, read_xhtml
from crawler_lib.extract.plain import read_markdown, read_plain
from crawler_lib.records.rows import Page
from crawler_lib.settings.model import Settings
from crawler_lib.web.media import HTML, MARKDOWN, PDF, PLAIN, XHTML


def _read_pdf(page: Page, body: bytes, settings: Settings) -> Content:
    from crawler_lib.extract.pdf.reader import read_pdf  # so that only a parser that meets a PDF loads PDFium

    return read_pdf(page, body, settings)


READERS: dict[str, Reader] = {
    HTML: read_html,
    XHTML: read_xhtml,
    PDF: _read_pdf,
    PLAIN: read_plain,
    MARKDOWN: read_markdown,
}
