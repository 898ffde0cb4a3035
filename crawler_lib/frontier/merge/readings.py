"""Gives a URL's row the result of parsing its page: after a request, or after `reparse`."""

from crawler_lib.frontier.merge.inputs import Reading, UrlInput
from crawler_lib.records.rows import FrontierRow
from crawler_lib.records.vocabulary import UNREADABLE_PDF, Reason, Status
from crawler_lib.records.work import StagedUrl
from crawler_lib.web.change_rate import note_visit

_BY_THE_PARSER = (Reason.META_REFRESH, Reason.PARSER_TIMEOUT, Reason.PARSER_CRASH, Reason.NOT_INCLUDED, *UNREADABLE_PDF)


def row_after_requests(url: UrlInput) -> FrontierRow | None:
    """A URL's row after its last outcome and that page's parse. None if it has neither."""
    if url.outcomes:
        last = max(url.outcomes, key=lambda outcome: outcome.step)
        return _after_outcome(url.stored, last.entry, url.readings)
    if url.stored and url.readings:
        return _after_reparse(url.stored, url.readings)
    return None


def _after_outcome(stored: FrontierRow | None, outcome: FrontierRow, readings: list[Reading]) -> FrontierRow:
    """A fetched URL takes its status from its document. Without one it stays `fetched`, which the gate refuses."""
    if stored and stored.fetched_at == outcome.fetched_at and not readings:  # there was no request
        return outcome
    row = StagedUrl.of(outcome, stored)
    reading = next((one for one in readings if one.fetched_at == row.fetched_at), None)
    if reading and row.status == Status.FETCHED:
        _take_verdict(row, reading)
        if reading.status != Status.FAILED:  # if the parser fails on a new version, the old one stays
            _take_copy(row, reading, row.fetch_round)
    if row.status == Status.PARSED:  # a page that is unchanged has no reading
        note_visit(row, reading.change if reading else None)
    return row


def _after_reparse(stored: FrontierRow, readings: list[Reading]) -> FrontierRow | None:
    """Take the new reading of the current document, or of a later page that the parser had failed on."""
    of_bodies = {one.round: one for one in readings if one.round and (one.status != Status.REDIRECTED or one.reason)}
    from_parser = stored.status == Status.PARSED or stored.reason in _BY_THE_PARSER
    latest = of_bodies.get(stored.fetch_round or 0)
    is_mended = stored.status == Status.FAILED and from_parser and latest and latest.status != Status.FAILED
    reading = latest if is_mended else of_bodies.get(stored.read_round or 0)
    if reading is None:
        return None
    row = StagedUrl.of(stored, stored)
    if from_parser:
        _take_verdict(row, reading)
    _take_copy(row, reading, reading.round)
    return row


def _take_verdict(row: FrontierRow, reading: Reading) -> None:
    row.status = reading.status
    row.reason = reading.reason
    row.final_url = reading.redirect_to or row.final_url
    _distrust_unread_body(row, reading)


def _take_copy(row: FrontierRow, reading: Reading, read_round: int | None) -> None:
    row.read_round = read_round
    row.text_hash = reading.text_hash
    row.parser = reading.parser
    row.sketch = reading.sketch
    _distrust_unread_body(row, reading)


def _distrust_unread_body(row: FrontierRow, reading: Reading) -> None:
    """Without a `body_hash`, the next visit always downloads and parses."""
    if reading.status != Status.PARSED:
        row.body_hash = None
