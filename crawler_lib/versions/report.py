"""Whether `compact` has work, and what it has done. It needs no Spark."""

from collections import Counter
from dataclasses import dataclass

from crawler_lib.records.rounds import Round
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import rows


@dataclass(frozen=True)
class Compacted:
    versions: int = 0  # that became patches
    saved_bytes: int = 0


def has_new_versions(store: Store, last: Round) -> bool:
    new = f'"round" > {last.carry.compacted_to} and prior is not null'
    return bool(rows(store, f'select "round" from $pages where {new} limit 1'))


def compacted_since(store: Store, after_round: int) -> Compacted:
    done = rows(store, f"""select outcomes from $rounds where kind = 'compact' and "round" > {after_round}""")
    return Compacted(**sum((Counter(dict(row["outcomes"])) for row in done), Counter[str]()))
