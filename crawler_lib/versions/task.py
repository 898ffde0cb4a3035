"""The work of `compact`, and of restoring bodies for `reparse`, on an executor."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import pyarrow as pa
import xxhash

from crawler_lib.records.rows import Page
from crawler_lib.storage.parquet import DataFile, RecordWriter, describe, read_records
from crawler_lib.storage.steps import Rewrite
from crawler_lib.storage.store import Store
from crawler_lib.versions.patches import MAX_CHAIN, make_patch, with_bodies
from crawler_lib.versions.shuffle import KeyRange, read_range, write_sorted


@dataclass(slots=True)
class Version:
    """A row of `pages`, and where it lies."""

    key_hi: int
    file: str
    number: int
    round: int
    patches_before: int  # in an unbroken run
    stays_whole: bool
    page: Page


@dataclass(slots=True)
class Patch:
    key_hi: int  # a hash of `file`
    file: str
    number: int
    patch: bytes
    base: str


def gather(store: Store, folder: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For the rows of `chains.gathered`. Copies the wanted rows to sorted files, and gives their keys and bytes."""
    total = 0

    def versions() -> Iterator[tuple[Version, int]]:
        nonlocal total
        for place in (place for batch in batches for place in batch.to_pylist()):
            wanted = {row["number"]: row for row in place["wanted"]}
            for number, page in enumerate(read_records(store, place["file"], Page)):
                if number in wanted:
                    total += (size := len(page.body or page.patch or b""))
                    yield Version(page.key_hi or 0, place["file"], page=page, **wanted[number]), size

    for key in write_sorted(store, folder, Version, versions()):
        yield pa.record_batch({"key": [key], "bytes": [total]})
        total = 0


def make_patches(store: Store, folder: str, gathered: Sequence[str], keys: KeyRange) -> list[tuple[str, set[str]]]:
    """Write the patches of a range of URLs. Returns their files, with the files of `pages` that they are for."""
    files = set[str]()

    def patches() -> Iterator[tuple[Patch, int]]:
        for chain in _chains(store, gathered, keys):
            run = 0
            for version, later in pairwise(chain):
                run += version.patches_before
                may_go = run < MAX_CHAIN and not version.stays_whole
                patch = make_patch(version.page, later.page.body or b"") if may_go else None
                run = 0 if patch is None else run + 1
                if patch is not None:
                    files.add(version.file)
                    yield (
                        Patch(_hash(version.file), version.file, version.number, patch, str(later.page.body_hash)),
                        len(patch),
                    )

    return [(key, files) for key in list(write_sorted(store, folder, Patch, patches()))]


def rewrite(store: Store, task: tuple[str, list[str]]) -> Rewrite:
    """Write a file of `pages` anew with its patches, beside the old one and uncommitted."""
    key, patch_files = task
    patches = {one.number: one for one in read_range(store, patch_files, Patch, (_hash(key),) * 2) if one.file == key}
    writer = RecordWriter(store, f"{key.rpartition('/')[0]}/{uuid.uuid4().hex}.parquet", Page)
    for number, page in enumerate(read_records(store, key, Page)):
        if one := patches.get(number):
            page = replace(page, body=None, patch=one.patch, patch_base=one.base)
        writer.add(page, len(page.body or page.patch or b""))
    old, new = describe(store, [key])[0], writer.close()
    return Rewrite(old, new, {"versions": len(patches), "saved_bytes": old.size - (new.size if new else 0)})


def restore(
    store: Store, folder: str, gathered: Sequence[str], rounds: Sequence[int], keys: KeyRange
) -> list[tuple[int, DataFile]]:
    """Write the patched rows of these rounds with their bodies, to a file for each round."""
    writers = {number: RecordWriter(store, f"{folder}/{uuid.uuid4().hex}.parquet", Page) for number in rounds}
    for chain in _chains(store, gathered, keys):
        for version, page in zip(reversed(chain), with_bodies(one.page for one in reversed(chain)), strict=True):
            if version.page.patch is not None and version.round in writers:
                writers[version.round].add(page, len(page.body or b""))
    return [(number, file) for number, writer in writers.items() if (file := writer.close())]


def _chains(store: Store, gathered: Sequence[str], keys: KeyRange) -> Iterator[list[Version]]:
    """Each URL's versions, the oldest first."""
    chains = defaultdict[object, list[Version]](list)
    for version in read_range(store, gathered, Version, keys):
        chains[version.key_hi, version.page.key_lo, version.page.url].append(version)
    return (sorted(chain, key=lambda one: (one.round, one.page.fetched_at)) for chain in chains.values())


def _hash(file: str) -> int:
    return xxhash.xxh3_64_intdigest(file.encode()) >> 1
