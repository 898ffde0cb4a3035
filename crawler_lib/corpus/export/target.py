"""An export's folder. Shards gather in a hidden one and move together, and the manifest comes last."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from crawler_lib.errors import DamagedError, InputError
from crawler_lib.storage.store import Store

MANIFEST = "manifest.json"
WITHDRAWN = "withdrawn.txt"
DOMAINS = "domains.csv"
CARD = "README.md"
MARK = "<!-- Written by lakecrawl. Another export to this folder replaces it. -->"
DATA = "data"
COPIES = "parquet"
UNFINISHED = ".unfinished"
UNFINISHED_COPIES = ".unfinished-parquet"
UNFINISHED_DOMAINS = ".unfinished-domains.csv"
_PUBLISHING = ".publishing.json"


def check_target(out: Store, root: Store, overwrite: bool) -> None:
    if f"{out}/".startswith(f"{root}/"):
        raise InputError(f"{out} is inside the crawl. Export to a folder outside it.")
    if os.path.isfile(str(out)):
        raise InputError(f"{out} is a file. Give a folder: an export is several files.")
    names = out.names("")
    is_our_card = CARD in names and MARK.encode() in (out.read(CARD) or b"")
    ours = {*_files_written(out), DATA, COPIES, *([CARD] if is_our_card else [])}
    found = [*names, *(key for folder in (DATA, COPIES) if folder in names for key in out.keys(folder))]
    if foreign := [name for name in found if name not in ours]:
        raise InputError(f"{out} holds other files (such as {foreign[0]}). Give a new or empty folder.")
    if names and not overwrite:
        raise InputError(f"{out} holds an export already. Give another folder, or --overwrite to replace it.")


def _files_written(out: Store) -> list[str]:
    """The files that earlier exports have put in the folder, by their manifest or by one that was killed."""
    files = out.get(_PUBLISHING) or []
    with suppress(DamagedError):
        manifest = out.get(MANIFEST)
        if isinstance(manifest, dict) and "lakecrawl" in manifest:
            files += _files_of(manifest)
    return list(files)


def _files_of(manifest: dict[str, Any]) -> list[str]:
    return [MANIFEST, WITHDRAWN, DOMAINS, *manifest["files"], *manifest.get("parquet_copies", ())]


def begin(out: Store) -> None:
    """Write something, so that a place that cannot be written fails before the work."""
    out.put(f"{UNFINISHED}/started", True)


def publish(out: Store, manifest: dict[str, Any], card: str, withdrawn: Iterable[str] | None) -> None:
    out.put(_PUBLISHING, sorted({*_files_written(out), *_files_of(manifest)}))
    out.delete_all((MANIFEST, CARD, WITHDRAWN, DOMAINS))
    out.delete_folder(DATA)
    out.delete_folder(COPIES)
    if withdrawn is not None:
        with out.writing(WITHDRAWN) as draft, draft.open("w") as file:
            file.writelines(f"{url}\n" for url in withdrawn)
    if manifest["files"]:
        out.move_folder(UNFINISHED, DATA)
    if manifest["parquet_copies"]:
        out.move_folder(UNFINISHED_COPIES, COPIES)
    out.move(UNFINISHED_DOMAINS, DOMAINS)
    out.delete_folder(UNFINISHED)
    out.delete_folder(UNFINISHED_COPIES)
    with out.writing(CARD) as draft:
        draft.write_text(card, encoding="utf-8")
    out.put(MANIFEST, manifest)
    out.delete(_PUBLISHING)
