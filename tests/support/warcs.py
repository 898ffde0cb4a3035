"""WARC records, written byte by byte as other tools write them."""

import base64
import gzip
import hashlib

DATE = "2024-05-01T10:00:00Z"


def response(url, body, headers=(), status=200, date=DATE, **fields):
    head = "".join(f"{name}: {value}\r\n" for name, value in ({"Content-Type": "text/html"} | dict(headers)).items())
    block = f"HTTP/1.1 {status} X\r\n{head}\r\n".encode() + body
    return record("response", url, block, "application/http; msgtype=response", date, **fields)


def request(url, headers=(), method="GET", **fields):
    head = "".join(f"{name}: {value}\r\n" for name, value in dict(headers).items())
    return record("request", url, f"{method} / HTTP/1.1\r\n{head}\r\n".encode(), "application/http", **fields)


def revisit(url, body, date):
    """It says that the URL had this body again."""
    digest = {"Payload-Digest": f"sha1:{base64.b32encode(hashlib.sha1(body).digest()).decode()}"}
    return record("revisit", url, b"HTTP/1.1 200 OK\r\n\r\n", "application/http", date, **digest)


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
