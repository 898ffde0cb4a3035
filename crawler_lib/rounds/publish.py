"""The writes that make a round's work visible. Each can be repeated, and is skipped when it has no rows."""

from collections.abc import Sequence
from functools import partial

from crawler_lib.extract.staging import documents_folder
from crawler_lib.frontier.merge.write import merge_changes
from crawler_lib.storage.parquet import DataFile, keys_of
from crawler_lib.storage.steps import Parsed, StagedFiles
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables import merges
from crawler_lib.tables.commits import append_files, replace_round
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.parallel import run_in_parallel

_TEXTS = merges.insert_only("texts", "text_hash")


def store_pages(work: Workspace, pages: Sequence[DataFile]) -> None:
    _publish_own_files(work, "pages", pages)


def publish_round(lake: Lake, work: Workspace, parsed: Parsed, staged: StagedFiles, rounds: Sequence[int]) -> None:
    """Write all the tables side by side. `rounds` are those whose pages were parsed."""
    run_in_parallel(
        partial(merge_changes, lake, staged, work.round),
        partial(_publish_documents, work, parsed, rounds),
        partial(merges.run_merge, lake, _TEXTS, keys_of(parsed.texts)),
    )


def _publish_documents(work: Workspace, parsed: Parsed, rounds: Sequence[int]) -> None:
    for number in rounds:
        folder = documents_folder(number)
        files = [file for file in parsed.documents if file.key.startswith(f"{folder}/")]
        if number == work.round:
            _publish_own_files(work, "documents", files)
        else:  # its old files may have readers, and are left to VACUUM
            replace_round(work.store, "documents", number, files)


def _publish_own_files(work: Workspace, table: str, files: Sequence[DataFile]) -> None:
    """Make these the round's only files in a table. Only a second try has to look at what the table has."""
    is_first_try = work.store.create(work.key(f"tried/{table}"), True)
    if is_first_try:
        append_files(work.store, table, files)
    else:
        replace_round(work.store, table, work.round, files)
    work.store.keep_only(f"{table}/round={work.round}", set(keys_of(files)))
