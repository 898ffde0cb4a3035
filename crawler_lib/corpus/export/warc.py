"""Raw pages as WARC 1.1, each record gzipped by itself."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from http import HTTPStatus
from io import BytesIO
from pathlib import Path
from urllib.parse import quote

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawler_lib.records.rows import Page
from crawler_lib.version import VERSION
from crawler_lib.web.url_secrets import without_secrets

# A stored body is decoded, so these no longer describe it.
_OF_THE_WIRE = ("content-encoding", "transfer-encoding", "content-length")


def write_warc(path: Path, name: str, pages: Iterable[Page]) -> int:
    count = 0
    with path.open("wb") as file:
        writer = WARCWriter(file, warc_version="1.1")
        writer.write_record(writer.create_warcinfo_record(name, {"software": f"lakecrawl/{VERSION}", "robots": "obey"}))
        for page in pages:
            body, status = page.body or b"", HTTPStatus(page.http_status or 200)
            fields = [
                (f"x-crawler-{key}" if key in _OF_THE_WIRE else key, _in_ascii(value))
                for key, value in page.headers
                if re.fullmatch(r"[!-9;-~]+", key)  # an import of format 2 kept any name
            ]
            head = StatusAndHeaders(
                f"{status.value} {status.phrase}", [*fields, ("content-length", str(len(body)))], "HTTP/1.1"
            )
            facts = {"WARC-Date": f"{datetime.fromtimestamp(page.fetched_at, UTC):%Y-%m-%dT%H:%M:%S.%fZ}"}
            facts |= {"WARC-IP-Address": page.address} if page.address else {}
            writer.write_record(
                writer.create_warc_record(
                    without_secrets(page.url),
                    "response",
                    BytesIO(body),
                    len(body),
                    warc_headers_dict=facts,
                    http_headers=head,
                )
            )
            count += 1
    return count


def _in_ascii(value: str) -> str:
    """Percent-encode a header's non-ASCII bytes, which warcio cannot write. They were read as Latin-1."""
    return quote(value.encode("latin-1", "replace"), safe=bytes(range(32, 127)))
