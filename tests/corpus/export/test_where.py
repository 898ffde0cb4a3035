"""Scores, `--where`, patterns, tokens and the dataset card, on one stored crawl."""

import json

import pyarrow.parquet as pq
import pytest
import yaml

from crawler_lib import Crawl, CrawlError
from tests.support.crawls import table
from tests.support.models import word_counter
from tests.support.pages import text_about
from tests.support.stored import store_texts


def test_only_new_texts_are_scored_and_an_export_goes_by_the_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    crawl, module, texts = Crawl("crawl"), tmp_path / "lengths.py", {name: text_about(name) for name in "abcd"}
    store_texts(tmp_path / "crawl", 1, {name: texts[name] for name in "abc"})
    module.write_text("def of(texts):\n    return [1.0] * (len(texts) + 1)\n")
    with pytest.raises(CrawlError, match="has to give one for each"):
        crawl.curate(score="size=lengths:of")
    module.write_text("def of(texts):\n    return list(map(len, texts))\n")
    done = crawl.curate(score={"size": "lengths:of"})
    assert (done.new_texts, done.new_scores) == (0, {"size": 3})  # the labels were not lost

    for where, words in (("sise > 1", "can name .* size"), ("size", "give a condition"), ("size >", "Syntax")):
        with pytest.raises(CrawlError, match=words):
            crawl.export("out", where=where)
    assert not (tmp_path / "out").exists()

    store_texts(tmp_path / "crawl", 2, {"d": texts["d"]})
    where = f"size != {len(texts['b'])} and language = 'en' and metadata['{{x}}'] is null"
    done = crawl.export(
        "out", where=where, exclude="*/a", tokenizer=word_counter(tmp_path / "words.json"), format="parquet"
    )
    rows = pq.read_table("out/data").to_pylist()
    assert {row["text"]: (row["scores"], row["tokens"]) for row in rows} == {
        texts[name]: ({"size": len(texts[name])}, len(texts[name].split())) for name in "cd"
    }
    manifest, card = json.loads((tmp_path / "out/manifest.json").read_text()), (tmp_path / "out/README.md").read_text()
    assert manifest["removed"] == {"exclude": 1, "where": 1}
    assert (manifest["tokens_by_language"], manifest["tokens_by_host"]) == (
        {"en": done.tokens},
        {"a.localhost": done.tokens},
    )
    assert done.tokens == sum(row["tokens"] for row in rows)
    assert yaml.safe_load(card.split("---")[1])["language"] == ["en"]
    assert f"- where: `{where}`" in card and "opt out are left out" in card and str(tmp_path) not in card

    crawl.curate(score="size=none")
    assert [row["scores"] for row in table(tmp_path / "crawl", "scores")] == [[]] * 4
