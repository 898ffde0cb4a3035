"""An export's view of the crawl: its tables at fixed versions, and a folder for what it works out on the way."""

from dataclasses import dataclass

from pyspark.sql import DataFrame

from crawler_lib.corpus.job import SCRATCH
from crawler_lib.corpus.texts import with_texts
from crawler_lib.storage.parquet import rows_in
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.sql import tables_in

WORK = f"{SCRATCH}/export"


@dataclass(frozen=True)
class Work:
    lake: Lake
    versions: dict[str, int]

    def key(self, name: str) -> str:
        return f"{WORK}/{name}"

    def table(self, name: str) -> DataFrame:
        return self.lake.snapshot(name, self.versions.get(name))

    def texts(self) -> DataFrame:
        return self.table("texts").select("text_hash", "text")

    def query(self, query: str, **frames: DataFrame) -> DataFrame:
        tables = {name: self.table(name) for name in tables_in(query) if name not in frames}
        return self.lake.query(query, **tables, **frames)

    def staged(self, rows: DataFrame, name: str) -> DataFrame:
        return self.lake.staged(rows, self.key(name))

    def with_texts(self, rows: DataFrame, name: str) -> DataFrame:
        """The rows with their stored texts, in tasks of an even size."""
        files = self.lake.stage(rows, self.key(name))
        return with_texts(self.lake, self.texts(), self.lake.read_staged(rows.schema, files), rows_in(files))
