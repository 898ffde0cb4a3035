"""Measures a round's staged output, and has the gate judge it."""

from collections.abc import Sequence

from crawler_lib.logs import log
from crawler_lib.records.hosts import Host
from crawler_lib.records.rounds import Check, Round
from crawler_lib.records.rows import Document, Page, Text
from crawler_lib.records.work import StagedUrl
from crawler_lib.rounds.gate.expectations import Measures, judge
from crawler_lib.rounds.gate.measures import DOCUMENT_COLUMNS, PAGE_COLUMNS, measures
from crawler_lib.settings.model import Settings
from crawler_lib.storage.parquet import DataFile, rows_in
from crawler_lib.storage.steps import Parsed, Sealed, StagedFiles
from crawler_lib.tables.lake import Lake


def run_checks(
    lake: Lake,
    settings: Settings,
    pages: Sequence[DataFile],
    parsed: Parsed,
    staged: StagedFiles,
    sealed: Sealed | None,
    last: Round | None,
) -> list[Check]:
    """Measure and judge a round. `sealed` is None for a round that only parses again."""
    with lake.tuned_for(rows_in([*pages, *parsed.found])):
        measured = measures(
            lake.read_files(Page, pages, PAGE_COLUMNS),
            lake.read_files(Document, parsed.documents, DOCUMENT_COLUMNS),
            lake.read_files(Text, parsed.texts, ["text_hash"]),
            lake.snapshot("texts") if sealed else lake.read(Text, []),
            lake.read(StagedUrl, staged.frontier),
            lake.read(Host, staged.hosts),
            rows_in(pages),
        )
    # Nobody knows how many requests a slot that died had made.
    reported = sealed.requests if sealed and not sealed.lost_slots else rows_in(pages)
    outages = int(bool(sealed and sealed.outage))
    measured |= {"requests_reported": reported, "pages_reported": parsed.counts.pages, "outages": outages}
    for name in ("visible", "kept_thousandths"):
        measured |= {name: getattr(parsed.counts, name), f"earlier_{name}": last.totals.get(name, 0) if last else 0}
    checks = judge(Measures(**measured), settings)
    if crashes := measured["crashed_requests"] + measured["crashed_pages"]:
        log.warning(
            "%s of this round's responses crashed their reader. `lakecrawl failed ROOT --reason parser_crash` lists "
            "them, and the column `detail` of `documents` or `pages` has each traceback.",
            f"{crashes:,}",
        )
    for check in checks:
        if not check.passed:
            verdict = "blocks the round" if check.blocks else "warns"
            log.info("The check %s %s: %.3g is over %g.", check.name, verdict, check.observed, check.most)
    return checks
