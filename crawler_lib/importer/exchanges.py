"""Puts together what a WARC spreads over several records: a response's segments, and the request that it answers."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawler_lib.importer.warc import Record

CAPTURES = ("response", "resource", "revisit")
# A request stands before or after its response, with others between them if the writer fetched several at once.
MOST_WAITING = 32
MOST_WAITING_BYTES = 64 << 20
MOST_OPEN_SEGMENTS = 8


class Exchange(NamedTuple):
    response: Record
    request: Record | None = None
    from_common_crawl: bool = False


class _Placed(NamedTuple):
    place: int
    record: Record


def exchanges(records: Iterable[Record], most_bytes: int) -> Iterator[Exchange]:
    """Each capture of a file, in its order."""
    waiting: deque[_Placed] = deque()
    requests: deque[_Placed] = deque(maxlen=4 * MOST_WAITING)
    from_common_crawl = False

    def first() -> Exchange:
        response = waiting.popleft()
        return Exchange(response.record, _take_request(response, requests), from_common_crawl)

    for place, record in enumerate(_joined(records, most_bytes)):
        if record.type == "warcinfo":
            from_common_crawl = b"CC-MAIN-" in record.block
        elif record.type == "request":
            requests.append(_Placed(place, record._replace(block=record.block[: 64 << 10])))
        elif record.type in CAPTURES:
            waiting.append(_Placed(place, record))
            while len(waiting) > MOST_WAITING or sum(len(one.record.block) for one in waiting) > MOST_WAITING_BYTES:
                yield first()
    while waiting:
        yield first()


def _take_request(response: _Placed, requests: deque[_Placed]) -> Record | None:
    """The request that one of the two records names as its twin, or else the first unclaimed one of the same URL."""
    url = response.record.url
    same_url = [one for one in requests if one.record.url == url]
    own_id, twin_id = (response.record.field(name) for name in ("WARC-Record-ID", "WARC-Concurrent-To"))
    linked = [
        one
        for one in same_url
        if (own_id and one.record.field("WARC-Concurrent-To") == own_id)
        or (twin_id and one.record.field("WARC-Record-ID") == twin_id)
    ]
    beside = [one for one in same_url if abs(one.place - response.place) == 1]
    unlinked = [one for one in beside if not one.record.field("WARC-Concurrent-To")]
    if not (request := next(iter(linked or unlinked), None)):
        return None
    requests.remove(request)
    return request.record


def _joined(records: Iterable[Record], most_bytes: int) -> Iterator[Record]:
    """The records, with the segments of each joined. One whose segments are not all in this file is marked as cut."""
    begun: dict[str, list[Record]] = {}
    for record in records:
        number = record.field("WARC-Segment-Number")
        if number == "1" and not record.field("WARC-Segment-Total-Length"):
            begun[record.field("WARC-Record-ID")] = [record]
            if len(begun) > MOST_OPEN_SEGMENTS:
                yield _as_cut(begun.pop(next(iter(begun)))[0])
        elif record.type != "continuation":
            yield record
        elif (parts := begun.get(origin := record.field("WARC-Segment-Origin-ID"))) and number == str(len(parts) + 1):
            is_too_long = sum(len(one.block) for one in parts) > 2 * most_bytes
            parts.append(record._replace(block=b"") if is_too_long else record)
            if record.field("WARC-Segment-Total-Length"):
                yield Record(parts[0].fields, b"".join(one.block for one in begun.pop(origin)))
    yield from (_as_cut(parts[0]) for parts in begun.values())


def _as_cut(record: Record) -> Record:
    record.fields.replace_header("WARC-Truncated", "its other segments are in another file")
    return record
