"""Patches, and the tasks that make and apply them, without Spark."""

import random
from dataclasses import replace

import pytest
import xxhash
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.errors import DamagedError
from crawler_lib.records.rows import Page
from crawler_lib.storage.parquet import read_records, write_records
from crawler_lib.storage.roots import open_store
from crawler_lib.versions import shuffle
from crawler_lib.versions.patches import MAX_CHAIN, make_patch, with_bodies
from crawler_lib.versions.task import Version, make_patches, rewrite

BASE = random.Random(0).randbytes(5_000)


def version(body, at=0):
    return Page("http://a.test/", "a.test", "page", at, 0, 1, 2, body_hash=xxhash.xxh3_128_hexdigest(body), body=body)


@given(st.integers(0, len(BASE)), st.integers(0, 500), st.binary(max_size=200))
def test_a_patch_gives_the_exact_bytes(place, removed, added):
    old = version(BASE[:place] + added + BASE[place + removed :])
    patch = make_patch(old, BASE)
    assert len(patch) < len(added) + 60
    assert list(with_bodies([version(BASE), replace(old, body=None, patch=patch)]))[1] == old


def test_a_small_edit_of_a_large_page_is_small():
    base = random.Random(1).randbytes(5_000_000).hex().encode()
    assert len(make_patch(version(b"new" + base[:-9]), base)) < 10_000


def test_a_body_stays_if_it_fails_its_hash_or_is_unlike_its_base():
    assert make_patch(replace(version(BASE), body_hash="0" * 32), BASE) is None
    assert make_patch(version(BASE[::-1]), BASE) is None


def test_a_wrong_base_is_noticed():
    patched = replace(version(BASE), body=None, patch=make_patch(version(BASE), BASE))
    with pytest.raises(DamagedError, match="cannot be rebuilt"):
        list(with_bodies([version(BASE[::-1]), patched]))


def test_chains_are_bounded_and_spare_what_has_to_stay_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(shuffle, "SORTED_BYTES", 40_000)
    store, pages = open_store(tmp_path), [version(b"%d" % n + BASE, n) for n in range(MAX_CHAIN + 10)]
    write_records(store, file := "pages/round=1/a.parquet", Page, pages)
    # The first has 15 patches before it already.
    rows = [(Version(1, file, n, 1, 15 * (n == 0), n == 27, page), len(BASE)) for n, page in enumerate(pages)]
    gathered = list(shuffle.write_sorted(store, "versions", Version, reversed(rows)))
    patches = [key for keys in shuffle.key_ranges(3) for key, _ in make_patches(store, "patches", gathered, keys)]
    stored = list(read_records(store, rewrite(store, (file, patches)).new.key, Page))
    assert len(gathered) > 1 and [n for n, page in enumerate(stored) if page.body] == [5, 26, 27, 29]
    assert list(with_bodies(reversed(stored))) == pages[::-1]
