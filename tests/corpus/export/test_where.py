"""Scores, `--where`, patterns, tokens and the dataset card, on one stored crawl."""

import json

import pyarrow.parquet as pq
import pytest
import yaml

from crawler_lib import Crawl, CrawlError
from crawler_lib.storage.control import Control
from crawler_lib.storage.roots import open_store
from tests.released.readings import exported_rows
from tests.support.crawls import table
from tests.support.models import word_counter
from tests.support.pages import text_about
from tests.support.stored import store_texts


def test_only_new_texts_are_scored_and_an_export_goes_by_the_scores(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    crawl, module, texts = Crawl("crawl"), tmp_path / "lengths.py", {name: text_about(name) for name in "abcd"}
    store_texts(tmp_path / "crawl", 1, {name: texts[name] for name in "abc"})
    module.write_text("def of(texts):\n    return [1.0] * (len(texts) + 1)\n")
    with pytest.raises(CrawlError, match="has to give one for each"):
        crawl.curate(score="size=lengths:of")
    module.write_text("def of(texts):\n    return list(map(len, texts))\n")
    done = crawl.curate(score={"size": "lengths:of"})
    assert (done.new_texts, done.new_scores) == (0, {"size": 3})  # the labels were not lost

    mistakes = {"sise > 1": "can name .* size", "size": "give a condition", "size >": "Syntax"}
    for where, words in (mistakes | {"rank() over (order by url) = 1": "window functions"}).items():
        with pytest.raises(CrawlError, match=words):
            crawl.export("out", where=where)
    assert not (tmp_path / "out").exists()
    with pytest.raises(CrawlError, match=r"Bad value for where .* no such thing"):
        crawl.export("out", where="raise_error('no such thing') is null")
    assert not [record for record in caplog.records if "QueryContext" in record.name]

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


def test_an_export_publishes_nothing_of_its_operator_and_replaces_only_its_own_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store_texts(tmp_path / "crawl", 1, {"a?access_token=SESAME&id=7": text_about("a")})
    own = {
        "access": {"https://intranet.test": {"headers": {"X-Pin": "4711"}}},
        "exclude": ["intranet.test/hr/*", "*/print/*"],
    }
    Control(open_store("crawl")).save_settings(
        own | {"proxy": "http://proxy.test:3128", "ca_file": str(tmp_path / "ca.pem")}
    )
    crawl = Crawl("crawl")
    crawl.export("out", tokenizer=word_counter(tmp_path / "words.json"), prefer="intranet.test")
    (row,) = exported_rows(tmp_path / "out")
    said = "".join((tmp_path / "out" / name).read_text() for name in ("manifest.json", "README.md"))
    assert (row["url"], row["seed"]) == ("http://a.localhost/a?id=7",) * 2 and "*/print/*" in said
    assert [word for word in ("intranet", "4711", "proxy", str(tmp_path)) if word in said] == []

    (theirs := tmp_path / "out/data/train-00000-of-00007.parquet").write_text("another tool's")
    for gone in ((), ("manifest.json", "README.md")):
        for name in gone:
            (tmp_path / "out" / name).unlink()
        with pytest.raises(CrawlError, match="holds other files"):
            crawl.export("out", overwrite=True)
    assert theirs.exists()
