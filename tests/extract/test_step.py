from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.extract.step import balance_splits
from crawler_lib.storage.parquet import DataFile


@given(st.lists(st.integers(1, 10**8), max_size=20), st.integers(1, 8))
def test_every_part_of_every_file_is_parsed_once(sizes, cores):
    tasks = balance_splits({1: [DataFile(str(n), 1, size) for n, size in enumerate(sizes)]}, cores)
    pieces = sorted((int(piece.key), piece.part, piece.parts) for task in tasks for piece in task)
    parts = {number: count for number, _, count in pieces}
    assert pieces == [(n, part, parts[n]) for n in range(len(sizes)) for part in range(parts[n])]
    assert len(tasks) <= cores
