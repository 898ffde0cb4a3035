"""The writes that make a round's work visible. Each is idempotent by its content, and skipped when it is empty."""

from collections.abc import Sequence

from crawler_lib.stages.changes import Changes
from crawler_lib.stages.parse_task import Parsed, documents_folder
from crawler_lib.storage.parquet import DataFile, keys_of
from crawler_lib.storage.spool import Sealed, pages_folder
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables import merges
from crawler_lib.tables.commits import replace_round
from crawler_lib.tables.lake import Lake


def store_pages(work: Workspace, sealed: Sealed) -> None:
    files = [DataFile(*file) for file in sealed["pages"]]
    replace_round(work.store, "pages", work.round, files)
    work.store.keep_only(pages_folder(work.round), {file.key for file in files})


def publish_documents(work: Workspace, parsed: Parsed, rounds: Sequence[int]) -> None:
    for number in rounds:
        folder = documents_folder(number)
        files = [DataFile(*file) for file in parsed["documents"] if file[0].startswith(f"{folder}/")]
        replace_round(work.store, "documents", number, files)
        if number == work.round:  # files that an earlier round published may have readers, and are left to VACUUM
            work.store.keep_only(folder, {file.key for file in files})


def publish_texts(lake: Lake, parsed: Parsed) -> None:
    merges.run_merge(lake, merges.TEXTS, keys_of(parsed["texts"]))


def merge_frontier(lake: Lake, changes: Changes) -> None:
    merges.run_merge(lake, merges.FRONTIER, changes["frontier"])


def merge_removals(lake: Lake, changes: Changes) -> None:
    merges.run_merge(lake, merges.REMOVALS, changes["removals"])


def merge_hosts(lake: Lake, changes: Changes) -> None:
    merges.run_merge(lake, merges.HOSTS, changes["hosts"])
