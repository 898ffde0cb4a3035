"""Straight to a crawl's files: texts put there without a round, and all that the files hold."""

import pyarrow.parquet as pq

from crawler_lib import Crawl
from crawler_lib.records.rounds import DriverState, Round
from crawler_lib.records.rows import Document, FrontierRow, Text
from crawler_lib.storage.parquet import rows_in, write_records
from crawler_lib.storage.roots import open_store
from crawler_lib.tables import catalog
from crawler_lib.tables.commits import append_round, swap_files
from crawler_lib.tables.queries import data_files, versions_of
from tests.support.slots import entry

PARSER = "quick-markdown/3"


def decoded_files(root):
    for path in filter(lambda path: path.is_file(), root.rglob("*")):
        data = path.read_bytes()
        rows = pq.ParquetFile(path).read().to_pylist() if data.startswith(b"PAR1") else ""
        yield path, f"{data}{rows}"


def store_texts(root, round_number, texts):
    """`texts` maps a name, which is the text's hash and its URL's path, to the text."""
    Crawl(root).seed("a.localhost")
    catalog.create_missing(store := open_store(root))
    entries, documents = [], []
    for name in texts:
        entries.append(one := entry(f"http://a.localhost/{name}"))
        one.status, one.read_round, one.text_hash = "parsed", round_number, name
        documents.append(Document(*one.key, one.url, one.host, 0, 0, 1.0, "parsed", parser=PARSER, text_hash=name))
    for folder, record, rows in (
        ("frontier", FrontierRow, entries),
        (f"documents/round={round_number}", Document, documents),
        ("texts", Text, (Text(name, text, 0, round_number) for name, text in texts.items())),
    ):
        file = write_records(store, f"{folder}/{round_number}.parquet", record, rows)
        swap_files(store, folder.partition("/")[0], [], [file])

    write_round(store, round_number)


def write_round(store, number):
    """A row in `rounds` that publishes the tables as they are."""
    counts, totals = (0,) * 7, {"texts": rows_in(data_files(store, "texts"))}
    last = (None, None, 1, [], None, DriverState(), versions_of(store, catalog.ROUND_TABLES))
    append_round(store, Round(number, "crawl", 1.0, 2.0, None, *counts, {}, {}, {}, totals, *last))
