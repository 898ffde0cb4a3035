"""All that the public API reads from a crawl, as JSON would keep it."""

import gzip
import json
from dataclasses import asdict

from crawler_lib import Crawl

TABLES = "frontier hosts pages documents texts removals rounds mirrors labels near_pairs ranks duplicates".split()
VIEWS = "corpus exclusions links anchors broken_links changed_content changed_links dead_letters".split()
FIRST_PASS_ROUNDS = 3


def view_rows(crawl, name):
    between = {"since": FIRST_PASS_ROUNDS} if name.startswith("changed_") else {}
    return [json.loads(row) for row in crawl.table(name, **between).toJSON().collect()]


def exported_rows(out):
    return [json.loads(line) for file in out.glob("data/*") for line in gzip.decompress(file.read_bytes()).splitlines()]


def all_readings(root, out):
    crawl = Crawl(root)
    crawl.export(out / "all")
    crawl.export(out / "since", since=FIRST_PASS_ROUNDS)
    return {
        "status": asdict(crawl.status()),
        "columns": {name: crawl.table(name).schema.jsonValue()["fields"] for name in (*TABLES, *VIEWS)},
        "views": {name: view_rows(crawl, name) for name in VIEWS},
        "export": exported_rows(out / "all"),
        "export_since": exported_rows(out / "since"),
        "withdrawn": sorted((out / "since/withdrawn.txt").read_text().split()),
    }


def compacted_readings(root):
    crawl = Crawl(root)
    versions = crawl.sql("select url, round from pages where url like '%/edited' order by round").to_pylist()
    return {
        "versions": [crawl.page(row["url"], round=row["round"]).decode() for row in versions],
        "corpus": repr(crawl.sql("select url, seed, metadata, scores from corpus order by url").to_pylist()),
        "frontier": crawl.sql("select url, status, reason from frontier order by url").to_pylist(),
    }
