"""What each fetch task has parsed of its own pages, so that the parse step reads only the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from crawler_lib.errors import DamagedError
from crawler_lib.storage.parquet import DataFile, describe_whole, keys_of
from crawler_lib.storage.steps import Parsed
from crawler_lib.storage.workspace import Workspace

_FOLDER = "parsed"


@dataclass(frozen=True)
class SlotResult:
    pages: list[str]  # all the slot's files of pages
    parsed: Parsed


_JSON = TypeAdapter(SlotResult)


def save_parsed(work: Workspace, slot: int, result: SlotResult) -> None:
    work.store.put(work.key(f"{_FOLDER}/{slot}"), _JSON.dump_python(result, mode="json"))


def parsed_in_slots(work: Workspace, pages: Sequence[DataFile]) -> list[SlotResult]:
    """The results of the slots whose pages are all among these."""
    sealed = set(keys_of(pages))
    store = work.store
    results = map(_JSON.validate_python, store.each(store.get, store.keys(work.key(_FOLDER))))
    return [result for result in results if sealed.issuperset(result.pages)]


def drop_parsed(work: Workspace) -> None:
    """Have the parse step read all the round's pages itself."""
    work.store.delete_folder(work.key(_FOLDER))


def has_damaged_results(work: Workspace, pages: Sequence[DataFile]) -> bool:
    try:
        results = [one.parsed for one in parsed_in_slots(work, pages)]
    except DamagedError:
        return True
    files = [file for one in results for file in (*one.documents, *one.texts, *one.found)]
    return describe_whole(work.store, keys_of(files)) != files
