"""The writes that make a round's work visible. Each can be repeated, and is skipped when it has no rows."""

from collections.abc import Sequence
from functools import partial

from crawler_lib.extract.staging import documents_folder
from crawler_lib.frontier.merge.write import merge_changes
from crawler_lib.storage.parquet import keys_of
from crawler_lib.storage.spool import pages_folder
from crawler_lib.storage.steps import Changes, Parsed, Sealed
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables import merges
from crawler_lib.tables.commits import replace_round
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.parallel import run_in_parallel

_TEXTS = merges.insert_only("texts", "text_hash")


def store_pages(work: Workspace, sealed: Sealed) -> None:
    replace_round(work.store, "pages", work.round, sealed.pages)
    work.store.keep_only(pages_folder(work.round), set(keys_of(sealed.pages)))


def publish_round(lake: Lake, work: Workspace, parsed: Parsed, staged: Changes, rounds: Sequence[int]) -> None:
    """Write all the tables side by side. `rounds` are those whose pages were parsed."""
    run_in_parallel(
        partial(merge_changes, lake, staged),
        partial(_publish_documents, work, parsed, rounds),
        partial(merges.run_merge, lake, _TEXTS, keys_of(parsed.texts)),
    )


def _publish_documents(work: Workspace, parsed: Parsed, rounds: Sequence[int]) -> None:
    for number in rounds:
        folder = documents_folder(number)
        files = [file for file in parsed.documents if file.key.startswith(f"{folder}/")]
        replace_round(work.store, "documents", number, files)
        if number == work.round:  # files that an earlier round published may have readers, and are left to VACUUM
            work.store.keep_only(folder, set(keys_of(files)))
