"""Finds the WARC files that a user names, and opens one as a local file."""

import gzip
import hashlib
import os
import re
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from crawler_lib.decoding import open_text
from crawler_lib.errors import InputError
from crawler_lib.importer.download import download, origin_of
from crawler_lib.settings.model import Settings
from crawler_lib.settings.proxy import Proxy, proxy_of
from crawler_lib.storage.files import copy_from_s3, s3_files
from crawler_lib.storage.steps import WarcFile

USUAL_BYTES = 1 << 30  # of a file whose size is not known
MAX_LISTED = 1_000_000
_WARC_NAME = re.compile(r"(?i)\.(?:w?arc(?:\.gz|\.zst)?(?:\.open)?|wacz)$")
_LIST_NAME = re.compile(r"(?i)\.paths(?:\.gz)?$")


def find_files(given: Iterable[str | os.PathLike[str]], settings: Settings) -> list[WarcFile]:
    """Each file once, from files, folders, S3 prefixes, URLs and lists of paths."""
    # Under other settings, the same file gives other pages.
    chosen = settings.model_dump_json(include={"media", "include", "exclude", "block", "block_file", "max_page_bytes"})
    files = {}
    for name in (os.fspath(one) for one in given):
        is_list = _LIST_NAME.search(without_query(name))
        listed_by = (origin_of(name) or "s3") if is_list and "://" in name else None
        for source, size, version in _listed_in(name, settings) if is_list else _files_at(name):
            fingerprint = hashlib.sha256(f"{source} {version} {chosen}".encode(errors="replace"))
            files[source] = WarcFile(source, size, fingerprint.hexdigest()[:32], listed_by)
    if not files:
        raise InputError("There is nothing to import. Give WARC files, or a folder of them.")
    return sorted(files.values(), key=lambda file: "robotstxt" not in file.source)  # terms before their pages


def without_query(source: str) -> str:
    """A source as tables and messages name it. The query of a signed URL is a secret."""
    return source.partition("?")[0] if _is_url(source) else source


@contextmanager
def local_copy(source: str, settings: Settings, proxy: Proxy | None, listed_by: str | None = None) -> Iterator[Path]:
    """The file itself, or a temporary copy of one that lies elsewhere."""
    if "://" not in source:
        yield Path(source)
        return
    with tempfile.TemporaryDirectory(prefix="lakecrawl-") as folder:
        path = Path(folder, "copy")
        if _is_url(source):
            download(source, path, settings, proxy, listed_by)
        else:
            copy_from_s3(source, path)
        yield path


def _files_at(name: str) -> list[tuple[str, int, str]]:
    """Each file's source, its size, and what changes with its content."""
    if _is_url(name):
        if "@" in urlsplit(name).netloc:
            raise InputError("A WARC's URL cannot hold a password. Give a signed URL, or download the file.")
        return [(name, USUAL_BYTES, "")]
    if "://" in name:
        found = [file for file in s3_files(name) if _WARC_NAME.search(file.uri) or name.endswith(file.uri[5:])]
        files = [(file.uri, file.size, file.etag) for file in found]
    elif (path := Path(name).expanduser().resolve()).is_dir() or path.is_file():
        inside = (one for one in sorted(path.rglob("*")) if _is_warc_in(path, one))
        files = [
            (str(one), (stat := one.stat()).st_size, f"{stat.st_size} {stat.st_mtime_ns}")
            for one in (inside if path.is_dir() else [path])
        ]
    else:
        raise InputError(f"There is no file or folder {name}. Give WARC files, a folder of them, s3://… or https://….")
    if not files:
        raise InputError(f"{name} has no WARC file. Their names end in .warc, .warc.gz, .warc.zst, .arc.gz or .wacz.")
    return files


def _is_warc_in(folder: Path, path: Path) -> bool:
    is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)  # such as an unfinished export
    return bool(_WARC_NAME.search(path.name)) and not is_hidden and path.is_file()


def _listed_in(name: str, settings: Settings) -> Iterator[tuple[str, int, str]]:
    """The files of a list such as Common Crawl's warc.paths.gz."""
    name = name if "://" in name else os.path.abspath(os.path.expanduser(name))
    proxy = proxy_of(settings.proxy, os.environ) if settings.proxy and _is_url(name) else None
    try:
        with local_copy(name, settings, proxy) as path, path.open("rb") as file:
            text = open_text(gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file)  # type: ignore[arg-type]
            lines = [line.strip() for line in text.read(200 * MAX_LISTED).splitlines()]
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read the list {without_query(name)}: {error}.") from None
    if not 0 < len(paths := [line for line in lines if line and not line.startswith("#")]) <= MAX_LISTED:
        raise InputError(f"{without_query(name)} has {len(paths):,} paths. Give from 1 to {MAX_LISTED:,}.")
    for listed in paths:
        source = _resolved(listed, without_query(name))
        if source.startswith("s3"):  # so that a long list costs no request for each line
            yield source, USUAL_BYTES, ""
        else:
            yield from _files_at(source)


def _resolved(listed: str, list_name: str) -> str:
    """Where a listed file is. Common Crawl's paths start at a folder above their list, and others beside it."""
    if "://" in listed or (listed.startswith("/") and "://" not in list_name):
        if _is_url(list_name) and not _is_url(listed):  # it would be read with the user's own keys
            raise InputError(f"{list_name} lists {listed[:200]!r}, which is not a URL. To trust it, download the list.")
        if "://" in list_name and not listed.startswith(("http://", "https://", "s3://")):
            raise InputError(f"{list_name} lists {listed[:200]!r}, which is neither a URL nor on S3.")
        return listed
    folder = list_name.rpartition("/")[0]
    above, first_part, _ = f"{folder}/".rpartition(f"/{listed.partition('/')[0]}/")
    source = f"{above if first_part else folder}/{listed.lstrip('/')}"
    if "://" not in source and listed.startswith("crawl-data/") and not os.path.exists(source):
        raise InputError(
            f"{list_name} lists files that are not beside it, such as {listed}. For Common Crawl, give the list's own "
            "URL, or put https://data.commoncrawl.org/ before each of its lines."
        )
    return source


def _is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))
