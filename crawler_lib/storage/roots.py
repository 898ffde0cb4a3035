"""Opens the store that a path or an s3:// URI names."""

import os
import re
from pathlib import Path

from crawler_lib.errors import InputError
from crawler_lib.storage.local import LocalStore
from crawler_lib.storage.store import Store

_S3 = re.compile(r"s3a?://([a-z0-9][a-z0-9._-]{1,61}[a-z0-9])(?:/(.*))?", re.DOTALL)


def open_store(root: str | os.PathLike[str]) -> Store:
    """The store for a ROOT. This makes no request, and creates nothing."""
    name = os.fspath(root)
    if s3 := _S3.fullmatch(name):
        from crawler_lib.storage.s3 import S3Store

        parts = [part for part in (s3[2] or "").split("/") if part]
        if {".", ".."} & set(parts):
            raise InputError(f"{name} has . or .. in it, which S3 does not resolve. Give the prefix in full.")
        return S3Store(s3[1], _readable_by_spark("".join(f"{part}/" for part in parts)))
    if not name or re.match(r"[a-zA-Z0-9]+:/", name.removeprefix("file://")):
        shown = "That" if "@" in name else repr(name)  # it may hold a key
        raise InputError(
            f"{shown} is neither a folder nor a place on S3. Give a path such as crawls/docs, or s3://BUCKET/PREFIX "
            "as a string, with the bucket in lower case."
        )
    path = Path(name.removeprefix("file://")).expanduser().resolve()
    return LocalStore(Path(_readable_by_spark(str(path))))


def _readable_by_spark(path: str) -> str:
    if unsafe := set(path) & set("*?[]{}\\:%#`"):
        raise InputError(f"Spark misreads paths with {min(unsafe)!r} in them, as {path} has. Choose another.")
    return path
