"""The notebooks and other people's readers, on a stored crawl."""

import json
import os
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from crawler_lib import Crawl
from tests.released.crawls import unpack
from tests.support.crawls import PROJECT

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
    return folder / "finished"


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
def test_a_notebook_runs_and_plots(root, monkeypatch, name, words):
    monkeypatch.setenv("CRAWL_ROOT", str(root))
    notebook = NotebookClient(nbformat.read(PROJECT / "notebooks" / f"{name}.ipynb", 4), timeout=600).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    assert words in "".join(output.get("text", "") for output in outputs)
