"""The room that ten versions of pages take, before and after `compact`. Each version has one more sentence."""

import gzip
import tempfile
import time
from pathlib import Path

from crawler_lib import Crawl
from crawler_lib.storage.roots import open_store
from crawler_lib.tables.catalog import TABLES
from crawler_lib.tables.queries import data_files
from tests.bench import corpus
from tests.bench.speed import Template
from tests.support.pages import prose
from tests.support.warcs import gzipped, response

PAGES, VERSIONS = 100, 10


def measure(options):
    templates = [Template(html) for html, _ in corpus.load(options.html)[:PAGES]]
    with tempfile.TemporaryDirectory() as name:
        crawl, store = Crawl(Path(name, "crawl")), open_store(Path(name, "crawl"))

        def add(version):
            records = []
            for number, template in enumerate(templates):
                edit = " ".join(prose(f"{number} {one}")[0].partition(". ")[0] + "." for one in range(version))
                body = gzip.decompress(template.render(f" {edit}".encode()))
                records.append(response(f"http://{number}.test/", body, date=f"{2010 + version}-01-01T00:00:00Z"))
            (warc := Path(name, f"{version}.warc.gz")).write_bytes(gzipped(*records))
            crawl.import_warc(warc)

        def show(label):
            sizes = {table: sum(file.size for file in data_files(store, table)) for table in TABLES}
            now = (sizes["pages"], sum(sizes.values()))
            first = one_version.setdefault("sizes", now)
            shown = (f"{size:>11,} bytes ({size / one:.2f}x)" for size, one in zip(now, first, strict=True))
            print("{:22} pages {}, all tables {}".format(label, *shown))

        def compact():
            started, done = time.monotonic(), crawl.compact()
            show(f"{done.versions} patched in {time.monotonic() - started:.0f} s")

        one_version = {}
        for version in range(VERSIONS):
            add(version)
            if version in (0, VERSIONS - 1):
                show(f"{version + 1} versions")
        compact()
        add(VERSIONS)
        compact()
