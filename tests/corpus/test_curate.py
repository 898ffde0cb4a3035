"""Groups of near-duplicates as a crawl grows."""

from contextlib import suppress
from dataclasses import replace
from unittest.mock import patch

from crawler_lib import Crawl
from crawler_lib.records.curation import Label
from crawler_lib.storage.parquet import read_records, write_records
from crawler_lib.storage.roots import open_store
from crawler_lib.tables.catalog import open_delta
from crawler_lib.tables.queries import data_files
from tests.released.readings import exported_rows
from tests.support.crawls import table
from tests.support.pages import text_about
from tests.support.planted import VOCABULARY, planted_pair
from tests.support.stored import store_texts, write_round


def test_groups_grow_and_keep_their_incumbent_and_only_new_texts_are_labelled(tmp_path):
    def canonicals():
        return {row["text_hash"]: row["canonical_url"].rpartition("/")[2] for row in table(tmp_path, "duplicates")}

    # Each link of the chain is like the next, and unlike the one after that. The names do not follow the order.
    chain = {f"link{7 * n % 10}": " ".join(VOCABULARY[20 * n : 20 * n + 204]) for n in range(10)}
    terms = " ".join(VOCABULARY[3000:3600])
    products = {f"item{n}": f"# Item {n}\n\n{' '.join(VOCABULARY[n : n + 20])}\n\n{terms}" for n in (2000, 2100)}
    late = {name: chain.pop(name) for name in ("link5",)}
    crowd = {f"crowd{n:02}": " ".join([*VOCABULARY[1000:1200], f"copy{n}"]) for n in range(40)}
    original, copy = planted_pair(1, 0.9)
    store_texts(tmp_path, 1, chain | crowd | {"the-original": original, "half": planted_pair(1, 0.5)[1]})
    assert Crawl(tmp_path).curate().new_texts == 51
    before = canonicals()
    assert {before[name] for name in crowd} == {"crowd10"}  # among the fullest
    assert (len({before[name] for name in chain}), before["half"]) == (2, "half")
    assert len(table(tmp_path, "near_pairs", where="text_hash like 'crowd%'")) < 40 * 39 / 4

    store_texts(tmp_path, 2, late | products | {"z": copy})
    assert Crawl(tmp_path).curate().new_texts == 4
    after = canonicals()
    assert len({after[name] for name in chain | late}) == 1
    assert all(after[name] == name for name in products)
    assert after["z"] == after["the-original"] == "the-original"
    assert Crawl(tmp_path).curate().new_texts == 0


def test_only_the_changed_rows_of_duplicates_are_written(tmp_path):
    def files():
        return set(data_files(open_store(tmp_path), "duplicates"))

    store_texts(tmp_path, 1, {name: text_about(name) for name in "ab"})
    Crawl(tmp_path).curate()
    first = files()
    store_texts(tmp_path, 2, {"c": text_about("c")})
    Crawl(tmp_path).curate()
    assert [file.rows for file in files() - first] == [1] and first < files()

    open_delta(open_store(tmp_path), "frontier").delete("text_hash = 'a'")
    write_round(open_store(tmp_path), 3)
    Crawl(tmp_path).curate()
    assert sorted(row["text_hash"] for row in table(tmp_path, "duplicates")) == ["b", "c"]


def test_what_a_host_repeats_joins_no_texts_and_can_be_left_out(tmp_path):
    def words(start, count):
        return " ".join(VOCABULARY[start : start + count])

    def exported(name, **options):
        Crawl(root).export(tmp_path / name, **options)
        return {row["url"].rpartition("/")[2]: row["text"] for row in exported_rows(tmp_path / name)}

    root, terms = tmp_path / "crawl", words(0, 600)
    own = {f"item{n}": f"## Terms of sale\n\n{words(1000 + 40 * n, 30)}" for n in range(7)}
    texts = {name: f"{text}\n\n{terms}" for name, text in own.items()}
    store_texts(root, 1, dict(list(texts.items())[:2]))
    assert len(exported("two")) == 1  # too few pages to tell what is furniture

    story = words(2000, 400)
    copies = {"s": words(2000, 370), "the-whole-story": story, "copy-of-story": words(2000, 360)}
    store_texts(root, 2, dict(list(texts.items())[2:]) | copies)
    assert exported("all") == texts | {"the-whole-story": story}
    options = {"drop_repeated": True, "prefer": "b.localhost,a.localhost/copy-*,a.localhost/s"}
    assert exported("less", **options) == own | {"copy-of-story": copies["copy-of-story"]}


def test_a_curation_that_was_killed_keeps_its_labels(tmp_path):
    store_texts(tmp_path, 1, {"a": text_about("a")})
    with (
        patch("crawler_lib.corpus.curate.with_changed_repeats", side_effect=KeyboardInterrupt),
        suppress(KeyboardInterrupt),
    ):
        Crawl(tmp_path).curate()
    (saved,) = tmp_path.glob("_labelled/*/*.parquet")
    store, key = open_store(tmp_path), str(saved.relative_to(tmp_path))
    write_records(store, key, Label, [replace(label, language="xx") for label in read_records(store, key, Label)])
    store_texts(tmp_path, 2, {"b": text_about("b")})
    assert Crawl(tmp_path).curate().new_texts == 2
    assert {row["text_hash"]: row["language"] for row in table(tmp_path, "labels")} == {"a": "xx", "b": "en"}
