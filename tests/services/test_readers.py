"""The notebooks and other people's readers, on a stored crawl."""

import json
import os
import shutil
import subprocess
import sys
import uuid

import nbformat
import pytest
from nbclient import NotebookClient

from crawler_lib import Crawl
from crawler_lib.storage.roots import open_store
from tests.released.crawls import unpack
from tests.support.crawls import PROJECT
from tests.support.outside_readers import reading_options, rows_by_each_reader
from tests.support.pages import text_about
from tests.support.seaweed import BUCKET
from tests.support.stored import store_texts

TEXTS = 7
READ = """
import datasets, json, sys
from datatrove.pipeline.readers import JsonlReader, ParquetReader

out, kind = sys.argv[1:]
reader = {"jsonl": JsonlReader, "parquet": ParquetReader}[kind](f"{out}/data")
by_datasets = {row["id"]: (row["text"], row["language"]) for row in datasets.load_dataset(out, split="train")}
by_datatrove = {one.id: (one.text, one.metadata["language"]) for one in reader.run()}
print(json.dumps([by_datasets, by_datatrove]))
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    unpack(folder := tmp_path_factory.mktemp("readers"))
    Crawl(folder / "finished").curate()
    return folder / "finished"


@pytest.fixture(scope="module")
def on_s3(root, seaweed):
    """A copy, which a later curation has changed there."""
    store = open_store(f"s3://{BUCKET}/{uuid.uuid4().hex}")
    for key in open_store(root).keys_below(""):
        if "-lease." not in key:
            with store.writing(key) as draft:
                shutil.copyfile(root / key, draft)
    Crawl(str(store)).curate(score="size=tests.support.models:lengths")
    return str(store)


@pytest.mark.parametrize("place", ["root", "on_s3"])
def test_every_engine_reads_the_same_corpus(request, spark, place):
    root, columns = request.getfixturevalue(place), ["url", "text", "words", "copies"]
    ours = Crawl(root).sql(f"select {', '.join(columns)} from corpus").to_pylist()
    theirs = rows_by_each_reader(f"{root}/corpus", spark, columns)
    assert len(ours) == TEXTS and theirs == {name: sorted(tuple(row.values()) for row in ours) for name in theirs}


def test_datasets_loads_rows_of_any_size(tmp_path):
    sizes = [2_300_000, 12_000_000]
    texts = {f"{number:02}": text_about(f"t{number}") for number in range(40)}
    texts |= {f"2{place}x": "Ã long manual.\n" * (size // 15) for place, size in enumerate(sizes)}
    store_texts(tmp_path / "crawl", 1, texts)
    Crawl(tmp_path / "crawl").export(out := tmp_path / "out", keep="duplicates")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HOME": str(tmp_path / "cache")}
    script = "import datasets, sys; print(sorted(map(len, datasets.load_dataset(sys.argv[1], split='train')['text'])))"
    printed = subprocess.check_output([sys.executable, "-c", script, out], env=os.environ | offline)
    assert json.loads(printed) == sorted(map(len, texts.values()))


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_datasets_and_datatrove_read_an_export(root, tmp_path, kind):
    Crawl(root).export(out := tmp_path / "out", format=kind)
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HOME": str(tmp_path / "cache")}
    printed = subprocess.check_output([sys.executable, "-c", READ, out, kind], env=os.environ | offline)
    by_datasets, by_datatrove = json.loads(printed)
    assert by_datasets == by_datatrove and len(by_datasets) == TEXTS


def test_an_empty_export_loads_no_row(root, tmp_path):
    Crawl(root).export(out := tmp_path / "out", language="xx")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HOME": str(tmp_path / "cache")}
    script = "import datasets, sys; print(list(datasets.load_dataset(sys.argv[1], split='train', streaming=True)))"
    done = subprocess.run([sys.executable, "-c", script, out], env=os.environ | offline, capture_output=True, text=True)
    assert not done.stdout and "No (supported) data files found" in done.stderr


@pytest.mark.parametrize(
    ("name", "words"), [("corpus_tour", f"{TEXTS} texts in the corpus"), ("crawl_health", "The crawl is ")]
)
def test_a_notebook_runs_and_plots_with_keys_that_only_read(on_s3, monkeypatch, name, words):
    for variable, value in (reading_options() | {"CRAWL_ROOT": on_s3}).items():
        monkeypatch.setenv(variable, value)
    notebook = NotebookClient(nbformat.read(PROJECT / "notebooks" / f"{name}.ipynb", 4), timeout=600).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2
    assert words in "".join(output.get("text", "") for output in outputs)
