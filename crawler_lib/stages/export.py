"""Writes the corpus as gzipped JSON Lines."""

import json
import shutil
import time
from pathlib import Path

from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F

from crawler_lib.errors import InputError
from crawler_lib.storage.store import Store

MANIFEST = "manifest.json"
ROWS_PER_FILE = 100_000
_STAGING = ".lakecrawl-export"


def check_target(out: Store, root: Store, overwrite: bool) -> None:
    folder = Path(out.uri())
    if folder.is_relative_to(root.uri()):
        raise InputError(f"{out} is inside the crawl. Export to a folder outside it.")
    if folder.is_file():
        raise InputError(f"{out} is a file. Give a folder: an export is several files.")
    names = out.names("")
    if foreign := [name for name in names if name != MANIFEST and not folder.joinpath(name).match("part-*.jsonl.gz")]:
        raise InputError(f"{out} holds other files (such as {foreign[0]}). Give a new or empty folder.")
    if names and not overwrite:
        raise InputError(f"{out} holds an export already. Give another folder, or --overwrite to replace it.")


def write_jsonl(corpus: DataFrame, out: Store) -> int:
    """Returns the number of texts. The manifest is written last, so a folder without one is not whole."""
    staging, written = Path(out.uri(_STAGING)), Observation()
    writer = corpus.observe(written, F.count("*").alias("rows")).write.option("maxRecordsPerFile", ROWS_PER_FILE)
    writer.json(str(staging), mode="overwrite", compression="gzip", ignoreNullFields=False)
    out.delete(MANIFEST)
    for name in out.names(""):
        out.delete(name)
    for number, part in enumerate(sorted(staging.glob("part-*.json.gz"))):
        part.replace(out.uri(f"part-{number:05}.jsonl.gz"))
    shutil.rmtree(staging)
    rows = int(written.get["rows"])
    manifest = {"format": "jsonl", "rows": rows, "files": out.names(""), "exported_at": time.time()}
    Path(out.uri(MANIFEST)).write_text(json.dumps(manifest, indent=1))
    return rows
