"""A crawl beside an import of its own WARC export, and `sql` over the result."""

import itertools
import subprocess
import tempfile
import time
import zlib
from pathlib import Path

from tests.bench import corpus
from tests.bench.servers import FastWeb, run_metered
from tests.bench.speed import ADDRESSES, Template
from tests.support.crawls import BIN, table

PAGES = 5_000
QUERIES = ("select count(*), sum(length(text)) from corpus", "select * from corpus")


def measure(options):
    templates, serial = [Template(html) for html, _ in corpus.load(options.html)], itertools.count()

    def answer(host, path):
        word = "".join("abcdefghij"[int(digit)] for digit in str(next(serial)))
        template = templates[zlib.crc32((host + path).encode()) % len(templates)]
        return template.render(f" See {word}.".encode()) if path.startswith("/story/") else None

    with tempfile.TemporaryDirectory() as name:
        folder, lakecrawl = Path(name), BIN / "lakecrawl"
        with FastWeb(ADDRESSES, answer) as web:
            (folder / "seeds").write_text("".join(f"http://{address}:{web.port}/story/0\n" for address in ADDRESSES))
            flags = ["--seeds", folder / "seeds", "--network", "127.0.0.0/8", "--max-pages", PAGES]
            report("crawl", folder / "crawl", run_metered([lakecrawl, "run", folder / "crawl", *map(str, flags)]))
        for query in QUERIES:
            started = time.monotonic()
            subprocess.run(
                [lakecrawl, "sql", folder / "crawl", query, "--format", "jsonl"], stdout=subprocess.DEVNULL, check=True
            )
            print(f"{time.monotonic() - started:5.1f} s  {query}")
        flags = ["--format", "warc", "--keep", "duplicates,junk,opt-outs", "--shard-mb", "130"]
        subprocess.run(
            [lakecrawl, "export", folder / "crawl", folder / "warc", *flags], stdout=subprocess.DEVNULL, check=True
        )
        report("import", folder / "copy", run_metered([lakecrawl, "import", folder / "copy", folder / "warc"]))


def report(name, root, cost):
    (seconds, cpu_s, _), pages = cost, sum(row["pages"] for row in table(root, "rounds", "pages"))
    print(f"{name:7} {pages:,} pages, {1000 * cpu_s / pages:.1f} CPU ms/page, {pages / seconds:.0f} pages/s")
