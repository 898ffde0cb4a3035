"""An export's folder. Shards gather in a hidden one and move together, and the manifest comes last."""

import os
from collections.abc import Iterable
from typing import Any

from crawler_lib.corpus.export.card import CARD, MARK
from crawler_lib.errors import InputError
from crawler_lib.storage.store import Store

MANIFEST = "manifest.json"
WITHDRAWN = "withdrawn.txt"
DATA = "data"
UNFINISHED = ".unfinished"


def check_target(out: Store, root: Store, overwrite: bool) -> None:
    if f"{out}/".startswith(f"{root}/"):
        raise InputError(f"{out} is inside the crawl. Export to a folder outside it.")
    if os.path.isfile(str(out)):
        raise InputError(f"{out} is a file. Give a folder: an export is several files.")
    names = out.names("")
    is_our_card = CARD in names and MARK.encode() in (out.read(CARD) or b"")
    foreign = [name for name in names if name not in (MANIFEST, WITHDRAWN, DATA, CARD * is_our_card)]
    if foreign := foreign or [name for name in out.names(DATA) if not (name.startswith("train-") and "-of-" in name)]:
        raise InputError(f"{out} holds other files (such as {foreign[0]}). Give a new or empty folder.")
    if names and not overwrite:
        raise InputError(f"{out} holds an export already. Give another folder, or --overwrite to replace it.")


def begin(out: Store) -> None:
    """Write something, so that a place that cannot be written fails before the work."""
    out.put(f"{UNFINISHED}/started", True)


def publish(out: Store, manifest: dict[str, Any], card: str, withdrawn: Iterable[str] | None) -> None:
    out.delete_all((MANIFEST, CARD, WITHDRAWN))
    out.delete_folder(DATA)
    if withdrawn is not None:
        with out.writing(WITHDRAWN) as draft, draft.open("w") as file:
            file.writelines(f"{url}\n" for url in withdrawn)
    if manifest["files"]:
        out.move_folder(UNFINISHED, DATA)
    out.delete_folder(UNFINISHED)
    with out.writing(CARD) as draft:
        draft.write_text(card, encoding="utf-8")
    out.put(MANIFEST, manifest)
