"""WARC records, written byte by byte as other tools write them."""

import gzip

DATE = "2024-05-01T10:00:00Z"


def response(url, body, headers=(), status=200, date=DATE, **fields):
    head = "".join(f"{name}: {value}\r\n" for name, value in ({"Content-Type": "text/html"} | dict(headers)).items())
    block = f"HTTP/1.1 {status} X\r\n{head}\r\n".encode() + body
    return record("response", url, block, "application/http; msgtype=response", date, **fields)


def record(kind, url, block, content_type, date=DATE, **fields):
    own = {"Type": kind, "Target-URI": url, "Date": date, "Record-ID": "<urn:uuid:0>", **fields}
    head = "".join(f"WARC-{name}: {value}\r\n" for name, value in own.items())
    return (
        f"WARC/1.0\r\n{head}Content-Type: {content_type}\r\nContent-Length: {len(block)}\r\n\r\n".encode()
        + block
        + b"\r\n\r\n"
    )


def gzipped(*records):
    return b"".join(gzip.compress(one, mtime=0) for one in records)
