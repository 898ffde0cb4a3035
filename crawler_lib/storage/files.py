"""A user's own files on S3, such as WARC files or a model. They lie outside any crawl."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from crawler_lib.errors import InputError
from crawler_lib.storage.local import LocalStore

if TYPE_CHECKING:
    from crawler_lib.storage.s3 import S3Store


class S3File(NamedTuple):
    uri: str
    size: int
    etag: str


def s3_files(uri: str, most: int | None = None) -> list[S3File]:
    """The object of this name, or all those below it that are not hidden."""
    store, key = _bucket_and_key(uri)
    files = []
    for page in store.pages_of_keys(key):
        for one in page.get("Contents", []):
            rest = one["Key"].removeprefix(key)
            if (not rest or not key or rest.startswith("/")) and "/." not in f"/{rest}":
                files.append(S3File(f"s3://{store.bucket}/{one['Key']}", one["Size"], one["ETag"]))
        if most and len(files) >= most:
            break
    return files[:most]


def copy_from_s3(uri: str, path: Path) -> None:
    """Raises FileNotFoundError if there is no such object."""
    store, key = _bucket_and_key(uri)
    store.call(lambda s3: s3.download_file(store.bucket, key, str(path)))


@contextmanager
def local_copy(place: str) -> Iterator[str]:
    """The path of a file. One on S3 is copied for the block, under its own name."""
    if not is_on_s3(place):
        yield place
        return
    with tempfile.TemporaryDirectory(prefix="lakecrawl-") as folder:
        path = Path(folder, place.rstrip("/").rpartition("/")[2])
        try:
            copy_from_s3(place, path)
        except FileNotFoundError:
            raise InputError(f"There is no file {place}. Check its name.") from None
        yield str(path)


def is_on_s3(place: str) -> bool:
    return place.startswith(("s3://", "s3a://"))


def cached_copy(uri: str, cache_folder: Path) -> Path:
    """A local copy of an object, which is fetched again only when that has changed."""
    files = s3_files(uri)
    if len(files) != 1:
        raise InputError(f"There is no file {uri}. Check its name.")
    cache = LocalStore(cache_folder / "models")
    key = hashlib.sha256(repr(files[0]).encode()).hexdigest()[:32]
    if not cache.exists(key):
        with cache.writing(key) as draft:
            copy_from_s3(files[0].uri, draft)
    return Path(cache.uri(key))


def _bucket_and_key(uri: str) -> tuple["S3Store", str]:
    from crawler_lib.storage.s3 import S3Store  # boto3 takes long to import

    scheme, _, place = uri.partition("://")
    bucket, _, key = place.partition("/")
    if scheme not in ("s3", "s3a") or not bucket:
        raise InputError(f"A file cannot be read from {scheme}://. Give a path, or s3://BUCKET/KEY.")
    return S3Store(bucket, key), key.rstrip("/")
