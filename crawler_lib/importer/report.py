"""Which files an import has still to read, in which rounds, and what came of them. It needs no Spark."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crawler_lib.records.arrow import from_table
from crawler_lib.records.rows import ImportedFile
from crawler_lib.storage.steps import WarcFile
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import rows, select

ROUND_BYTES_PER_CORE = 2 << 30
ROUND_FILES_PER_CORE = 500


@dataclass(frozen=True)
class Imported:
    files: int  # that were read
    files_known: int  # that an earlier import had read whole
    pages: int
    skipped: dict[str, int]  # records by reason
    damaged: dict[str, str]  # files, each with its fault
    missing: list[str]  # those of them that could not be had at all
    without_site_files: int  # pages for which no robots.txt and no tdmrep.json was known


def unread(store: Store, files: Sequence[WarcFile], since_round: int) -> list[WarcFile]:
    """A damaged file counts as read only if that was after `since_round`, since it may have been mended."""
    read = rows(store, f'select fingerprint from $imports where damage is null or "round" > {since_round}')
    fingerprints = {row["fingerprint"] for row in read}
    return [file for file in files if file.fingerprint not in fingerprints]


def in_rounds(files: Sequence[WarcFile], cores: int) -> Iterator[list[WarcFile]]:
    batch, size = [], 0
    for file in files:
        batch.append(file)
        size += file.size
        if len(batch) >= cores * (1 if size >= ROUND_BYTES_PER_CORE * cores else ROUND_FILES_PER_CORE):
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def report_since(store: Store, files: Sequence[WarcFile], since_round: int) -> Imported:
    read = list(from_table(ImportedFile, select(store, f'select * from $imports where "round" > {since_round}')))
    sql = f"""select sum(pages) as pages from $rounds where kind = 'import' and "round" > {since_round}"""
    return Imported(
        files=len(read),
        files_known=len({file.fingerprint for file in files} - {one.fingerprint for one in read}),
        pages=rows(store, sql)[0]["pages"] or 0,
        skipped=dict(sum((Counter(one.skipped) for one in read), Counter[str]()).most_common()),
        damaged={one.source: one.damage for one in read if one.damage},
        missing=[one.source for one in read if one.is_missing],
        without_site_files=sum(one.without_site_files or 0 for one in read),
    )
