"""Shares a round's stored pages out among parse tasks."""

import heapq
import math
from collections.abc import Mapping, Sequence
from functools import partial

from crawler_lib.settings.model import Settings
from crawler_lib.stages.parse_task import Parsed, Piece, combine, parse_pieces
from crawler_lib.storage.parquet import DataFile
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake

PIECES_PER_TASK = 16
LEAST_PIECE_BYTES = 1_000_000  # about a row group


def run_parse(lake: Lake, work: Workspace, settings: Settings, pages: Mapping[int, Sequence[DataFile]]) -> Parsed:
    """`pages` has the files of each round to read."""
    if not (tasks := split(pages, lake.cores)):
        return combine([])
    rdd = lake.spark.sparkContext.parallelize(tasks, len(tasks))
    return combine(rdd.map(partial(parse_pieces, work, settings)).collect())


def split(pages: Mapping[int, Sequence[DataFile]], most_tasks: int) -> list[list[Piece]]:
    """Loads of about the same size."""
    files = sorted(((file.size, number, file.key) for number in pages for file in pages[number]), reverse=True)
    piece_bytes = max(sum(size for size, _, _ in files) / (most_tasks * PIECES_PER_TASK), LEAST_PIECE_BYTES)
    loads: list[tuple[float, list[Piece]]] = [(0, []) for _ in range(most_tasks)]
    for size, number, key in files:
        parts = math.ceil(size / piece_bytes)
        for part in range(parts):
            load, pieces = loads[0]
            pieces.append(Piece(number, key, part, parts))
            heapq.heapreplace(loads, (load + size / parts, pieces))
    return [pieces for _, pieces in loads if pieces]
