"""Finding scorers and running them, without Spark."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import fasttext
import pyarrow as pa
import pytest

from crawler_lib.corpus.scores.process import models_that_fit, scoring
from crawler_lib.corpus.scores.scorers import find_scorer, read_choices
from crawler_lib.corpus.scores.task import TextScore, gives_other_scores, save_scores
from crawler_lib.errors import InputError
from crawler_lib.storage.parquet import read_records
from crawler_lib.storage.roots import open_store
from tests.support.models import train_model

TEXTS = ["the harbour wall\nwas built in stone", "buy cheap pills now"]


def scorer_of(given):
    return find_scorer(*read_choices(given).popitem())


def scores(tmp_path, given):
    """The scores, or the fault."""
    store, scorer = open_store(tmp_path / "crawl"), scorer_of(given)
    store.delete_folder("out")
    batch = pa.record_batch({"text_hash": ["a", "b"], "text": TEXTS})
    [result] = save_scores(store, "out", scorer, lambda _: scorer.model, [batch])
    saved = [row.score for key in store.keys("out") for row in read_records(store, key, TextScore)]
    return result["fault"][0].as_py() if result.num_rows else saved


def test_a_model_gives_the_probability_of_the_named_label(tmp_path):
    path = train_model(tmp_path / "model.bin")
    reference = [
        dict(zip(*fasttext.load_model(str(path)).predict(text.replace("\n", " "), k=2), strict=True)) for text in TEXTS
    ]
    good = scores(tmp_path, f"q={path}#good")
    assert good == pytest.approx([min(one["__label__good"], 1) for one in reference]) and good[0] > 0.5 > good[1]
    assert scores(tmp_path, f"good={path}") == scores(tmp_path, f"q={path}#__label__good") == good
    assert scorer_of(f"q={path}#good").fingerprint != scorer_of(f"q={path}#spam").fingerprint
    assert "It has good, spam" in scores(tmp_path, f"q={path}").replace("spam, good", "good, spam")
    path.write_text("no model")
    assert scores(tmp_path, f"q={path}#good") == "its file is not a fastText model"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return __import__('numpy').array(list(map(len, texts)))", [35.0, 19.0]),
        ("texts.sort(); return list(map(len, texts))", "it reorders its list"),
        ("return list(map(len, sorted(texts)))", "depend on the order"),
        ("return [1e-9 * len(text) for text in sorted(texts)]", "depend on the order"),
        ("globals()['pool'] = pool = __import__('multiprocessing').Pool(1); return pool.map(len, texts)", [35.0, 19.0]),
        ("__import__('os').abort()", "its process died with status -6"),
        ("return [1.0]", "gave 1 scores for 2 texts"),
        ("return [1.0, float('nan')]", "not a finite number"),
        ("return ['1', '2']", "not a finite number"),
        ("return None", "gave a NoneType"),
        ("raise KeyError('lost')", "it raised KeyError: 'lost' (at mine.py:2)"),
        ("raise SystemExit(0)", "it raised SystemExit"),
    ],
)
def test_a_function_in_the_working_folder_is_loaded_anew_when_it_changes(tmp_path, monkeypatch, body, expected):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(f"def score(texts):\n    {body}\n")
    found = scores(tmp_path, "q=mine:score")
    assert expected in found if isinstance(expected, str) else found == expected


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("model.bin", "give a name"),
        ("words=a:b", "cannot be named words"),
        ("q=absent_module:f", "no module absent_module"),
        ("q=absent.bin#hq", "no model file"),
        ({"q": len}, "as text"),
    ],
)
def test_mistakes(given, words):
    with pytest.raises(InputError, match=words):
        scorer_of(given)


def test_a_change_in_a_module_that_the_function_imports_is_noticed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights.py").write_text("FACTOR = 1")
    (tmp_path / "mine.py").write_text(
        "import random, weights\n"
        "def score(texts): return [weights.FACTOR * len(text) for text in texts]\n"
        "def dice(texts): return [random.random() for _ in texts]"
    )
    stored = list(zip(TEXTS, scores(tmp_path, "q=mine:score"), strict=True))
    assert not gives_other_scores(scorer_of("q=mine:score"), stored)
    (tmp_path / "weights.py").write_text("FACTOR = 2")
    assert gives_other_scores(scorer_of("q=mine:score"), stored)
    assert not gives_other_scores(scorer_of("q=mine:dice"), stored) and len(scores(tmp_path, "q=mine:dice")) == 2


def test_workers_take_turns_with_a_model_that_fits_only_once(tmp_path, monkeypatch):
    scorer = scorer_of(f"q={train_model(tmp_path / 'model.bin')}#good")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("crawler_lib.corpus.scores.process.memory_bytes", lambda: 3 * os.path.getsize(scorer.model))
    spans = []

    def work(_):
        with scoring(scorer) as score:
            began = time.monotonic()
            score(TEXTS)
            spans.append((began, time.monotonic()))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, range(2)))
    assert spans[0][1] < spans[1][0]
    assert models_that_fit(2_400_000_000, 16 << 30) == 3


@pytest.mark.parametrize(
    ("source", "files", "expected"),
    [
        ("o/r", ["README.md", "openhermes.bin"], ("o/r", "openhermes.bin", None)),
        ("o/r@v2#hq", ["model.bin", "small.ftz"], ("o/r", "model.bin", "v2")),
        ("o/r@refs%2Fpr%2F1/old/a.ftz", [], ("o/r", "old/a.ftz", "refs/pr/1")),
        ("o/r", ["a.bin", "b.bin"], "has several models: a.bin, b.bin"),
    ],
)
def test_which_file_of_the_hub_is_meant(monkeypatch, source, files, expected):
    asked = []
    monkeypatch.setattr("huggingface_hub.list_repo_files", lambda *_, **__: files)
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download", lambda *names, revision: asked.append((*names, revision)) or __file__
    )
    with pytest.raises(InputError, match=expected) if isinstance(expected, str) else nullcontext():
        scorer_of(f"q=hf://{source}")
        assert asked == [expected]
