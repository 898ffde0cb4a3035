"""Exports of only what is new, within a budget, and in chunks."""

import csv
import gzip
import json
import random
import shutil
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from crawler_lib import Crawl, CrawlError
from crawler_lib.corpus.export.benchmark_files import read_items
from crawler_lib.corpus.export.chunks import chunk_rows
from crawler_lib.corpus.export.contamination import ItemIndex
from crawler_lib.corpus.export.tokens import read_tokenizer
from tests.released.readings import exported_rows
from tests.support.copies import Copy
from tests.support.crawls import cli, table
from tests.support.models import word_counter
from tests.support.pages import frame, prose
from tests.support.server import Answer, Web
from tests.support.slots import QUICK

QUESTION = "A ferry takes 48 cars on each of its 7 crossings. How many cars does it take to the café in a day?"
STOCK = "Which one of the following four statements about this is true?"
PASSAGE = " ".join(prose("passage", 2))


def write_lines(path, records):
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


@pytest.fixture(scope="module")
def it(tmp_path_factory):
    folder = tmp_path_factory.mktemp("selection")
    extras = {
        "a": PASSAGE,
        "b": PASSAGE,
        "quiz": QUESTION.upper().replace(" ", "  "),
        "known": "",
        "nearly": "",
        "long": "",
    }
    with Web() as web:
        urls = {}
        for name, extra in extras.items():
            paragraphs = [*prose(name, 12 if name == "long" else 4), extra]
            site = web.site(f"www.{name}.localhost")
            site.routes["/"] = Answer(
                frame(f"<h1>{name}</h1>" + "".join(f"<p>{one}</p>" for one in paragraphs), "/more")
            )
            site.page("/more")
            urls[name] = site.url()
        crawl = Crawl(folder / "crawl")
        crawl.run(urls.values(), max_pages_per_host=1, **QUICK)
    word_counter(folder / "tokenizer.json")
    return SimpleNamespace(crawl=crawl, urls=urls, root=folder / "crawl", tokenizer=folder / "tokenizer.json")


def names_in(out):
    return {row["host"].split(".")[1] for row in exported_rows(out)}


def test_what_other_corpora_and_benchmarks_have_is_left_out(it, tmp_path):
    known, nearly = ("\n".join([name, *prose(name, 4)]) for name in ("known", "nearly"))
    lines = write_lines(tmp_path / "theirs.jsonl", [{"text": known, "url": "https://their.test/1"}, {"text": "Else"}])
    (tmp_path / "folder").mkdir()
    pq.write_table(pa.table({"text": [f"{nearly} Share this."]}), tmp_path / "folder/part.parquet")
    benchmark = write_lines(tmp_path / "test.jsonl", [{"question": QUESTION, "answer": "336"}])
    copy = Copy(it.root, tmp_path / "out", without=[lines, tmp_path / "folder"], decontaminate=benchmark)
    assert set(copy.rows) == {it.urls[name] for name in ("a", "b", "long")}
    manifest = (tmp_path / "out/manifest.json").read_text()
    assert json.loads(manifest)["matches"] == {
        "decontaminate": {"test.jsonl": 1},
        "without": {"folder": 1, "theirs.jsonl": 1},
    }
    assert str(tmp_path) not in manifest
    items = {row["url"]: row["item"] for row in table(it.root, "matches")}
    assert items == {
        it.urls["known"]: "https://their.test/1",
        it.urls["nearly"]: "part.parquet",
        it.urls["quiz"]: QUESTION,
    }

    shutil.copytree(it.root, tmp_path / "copy")
    Crawl(tmp_path / "copy").forget("quiz.localhost")
    assert {row["step"] for row in table(tmp_path / "copy", "matches")} == {"without"}
    assert not (tmp_path / "copy/_signatures").exists()

    it.crawl.export(tmp_path / "rest", without=tmp_path / "out")
    assert names_in(tmp_path / "rest") == {"known", "nearly", "quiz"}


def test_passages_stay_once_and_the_best_texts_fill_a_budget_in_chunks(it, tmp_path):
    options = {"tokenizer": it.tokenizer, "dedupe_passages": True, "min_words": 20}
    whole = it.crawl.export(tmp_path / "all", **options)
    rows = {row["url"]: row for row in exported_rows(tmp_path / "all")}
    assert [url for url, row in rows.items() if PASSAGE in row["text"]] == [it.urls["a"]]
    assert table(it.root, "matches", "url, source") == [{"url": it.urls["b"], "source": it.urls["a"]}]
    assert len(table(it.root, "token_counts")) == 5  # the edited text is counted each time
    with (tmp_path / "all/domains.csv").open() as file:
        domains = list(csv.DictReader(file))
    long = rows[it.urls["long"]]
    assert list(domains[0].values()) == ["long.localhost", "1", str(len(long["text"])), str(long["tokens"]), "0"]
    assert sum(int(one["tokens"]) for one in domains) == whole.tokens
    assert "the top tenth by size is: `long.localhost`" in (tmp_path / "all/README.md").read_text()

    budget = long["tokens"] + rows[it.urls["a"]]["tokens"] + 10
    done = it.crawl.export(
        tmp_path / "best", max_tokens=budget, best_by="tokens", chunk_tokens=90, format="parquet", **options
    )
    chunks = pq.read_table(tmp_path / "best/data").sort_by("chunk").to_pylist()
    assert {row["url"] for row in chunks} == {it.urls["long"], it.urls["a"]}
    assert (done.rows, done.removed, done.tokens) == (len(chunks), {"max_tokens": 4}, budget - 10)
    own = [row for row in chunks if row["url"] == it.urls["long"]]
    assert " ".join(row["text"] for row in own).split() == long["text"].split()
    assert all(row["tokens"] <= 90 and row["headings"] == ["long"] for row in own)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--without", "nowhere"], "There is no corpus at nowhere"),
        (["--decontaminate", "nowhere.jsonl"], "Cannot read the benchmark"),
        (["--dedupe-passages", "--since", "0"], "no delta can follow"),
        (["--chunk-tokens", "100"], "give a tokenizer"),
        (["--tokenizer", None, "--max-tokens", "5"], "go together"),
        (["--tokenizer", None, "--max-tokens", "5", "--best-by", "merit"], "Bad value for best_by"),
    ],
)
def test_mistakes_are_named_before_any_work(it, tmp_path, flags, words):
    status, output = cli("export", it.root, tmp_path / "out", *(one or it.tokenizer for one in flags))
    assert status and words in output and not (tmp_path / "out").exists()


def test_items_are_found_however_they_are_written_and_short_or_stock_ones_never(tmp_path):
    long = " ".join(prose("item", 3))
    records = [
        {"q": STOCK, "choices": ["The ferry", "All of the above"], "more": {"text": one}}
        for one in (QUESTION, long, "x")
    ]
    index = ItemIndex(read_items([str(write_lines(tmp_path / "a.jsonl", records))]))
    chance = random.Random(1)
    for _ in range(20):
        spelled = "".join(chance.choice([one, one.upper(), f"{one} ", f"{one}*"]) for one in QUESTION.replace("é", "e"))
        assert [one[1] for one in index.found_in(f"{PASSAGE} {spelled} More.")] == [QUESTION]
    assert index.found_in(long.replace("The", "A", 1))
    assert (
        index.found_in(f"{STOCK} All of the above. {QUESTION.replace('48', '50')} {PASSAGE}")
        == index.found_in("")
        == []
    )


def test_a_benchmark_in_any_format_has_the_same_items(tmp_path):
    (tmp_path / "a.csv").write_text(f'id;question\r\n1;"{QUESTION}"\r\n', encoding="utf-16")
    (tmp_path / "b.json").write_text(json.dumps([{"question": QUESTION}], indent=1), encoding="utf-8-sig")
    (tmp_path / "c.jsonl.gz").write_bytes(gzip.compress(f"{json.dumps([QUESTION])}\n\n".encode()))
    pq.write_table(pa.table({"question": [QUESTION]}), tmp_path / "d.parquet")
    assert [item.start for item in read_items(list(map(str, tmp_path.iterdir())))] == [QUESTION] * 4
    with pytest.raises(CrawlError, match="has no item"):
        read_items([str(write_lines(tmp_path / "short.jsonl", [{"q": "Why?"}]))])


def test_chunks_keep_code_whole_and_know_their_headings(tmp_path):
    word_counter(tmp_path / "tokenizer.json")
    code = "```\n# no heading\n\nsail(west)\n```"
    text = f"# Tides\n\n## Neap, or low\n\n{prose('a')[0]}\n\n{code}\n\n"
    text += f"### Why\n\n{prose('b')[0]}\n\n## Spring\n\n{prose('c')[0]}"
    chunks = list(chunk_rows({"id": "x", "text": text, "tokens": 999}, read_tokenizer(str(tmp_path)), 75))
    assert " ".join(one["text"] for one in chunks).split() == text.split()
    assert any(code in one["text"] for one in chunks)
    under = {name: next(one["headings"] for one in chunks if prose(name)[0] in one["text"]) for name in "abc"}
    assert under == {"a": ["Tides", "Neap, or low"], "b": ["Tides", "Neap, or low", "Why"], "c": ["Tides", "Spring"]}
