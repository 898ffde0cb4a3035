"""An export's domains by their size, for `domains.csv` and for the card."""

import csv
import math
from dataclasses import dataclass, field
from pathlib import Path

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

MOST_IN_THE_CARD = 100


@dataclass
class Domains:
    crawled: int = 0  # domains with a page that was not imported
    largest: list[str] = field(default_factory=list)  # the start of the top tenth of those
    imported_pages: int = 0


def write_domains(path: Path, counts: DataFrame | None, has_tokens: bool) -> Domains:
    """`counts` are the shards' rows of `Count`. The share that was imported goes by bytes."""
    domains = Domains()
    by_crawled_size: list[tuple[int, str]] = []
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["domain", "pages", "bytes", "tokens", "imported_share"])
        for row in () if counts is None else _by_size(counts).toLocalIterator():
            name = f"'{row.domain}" if row.domain.startswith("-") else row.domain  # a spreadsheet would compute it
            share = row.imported_size / row.size if row.size else 0
            writer.writerow([name, row.pages, row.size, row.tokens if has_tokens else "", f"{share:.3g}"])
            domains.imported_pages += row.imported_pages
            if row.pages > row.imported_pages:
                domains.crawled += 1
                by_crawled_size.append((row.imported_size - row.size, row.domain))
            if len(by_crawled_size) > 2 * MOST_IN_THE_CARD:
                by_crawled_size = sorted(by_crawled_size)[:MOST_IN_THE_CARD]
    shown = min(math.ceil(domains.crawled / 10), MOST_IN_THE_CARD)
    domains.largest = [domain for _, domain in sorted(by_crawled_size)[:shown]]
    return domains


def _by_size(counts: DataFrame) -> DataFrame:
    sums = [F.sum(name).alias(name) for name in ("pages", "size", "tokens")]
    imported = [F.expr(f"sum(if(is_imported, {name}, 0)) as imported_{name}") for name in ("pages", "size")]
    return counts.where("host is not null").groupBy("domain").agg(*sums, *imported).orderBy(F.desc("size"), "domain")
