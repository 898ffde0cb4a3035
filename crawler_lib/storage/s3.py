"""A prefix in an S3 bucket as a store. It holds no secret, so it can be sent to executors.

obstore reads and writes objects, and resumes a body that breaks off. boto3 makes the conditional writes. It also lists
and deletes, because S3A's folder markers end in a slash, which obstore cannot name.
"""

import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

import obstore
import pyarrow as pa
from botocore.exceptions import ClientError

from crawler_lib.storage.s3_client import (
    Endpoint,
    client_for,
    code_of,
    find_endpoint,
    object_store_options,
    objects_for,
    translating,
)
from crawler_lib.storage.store import Store, is_listed

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_MISSING = ("NoSuchKey", "404")
_CONTENDED = ("ConditionalRequestConflict", "409")
_TRIES_WHEN_CONTENDED = 5
_DELETES_AT_ONCE = 1_000
_PART_BYTES = 64 << 20
_LEAST_READ_BYTES = 64 << 10


class Version(NamedTuple):
    data: bytes
    etag: str
    age_s: float  # by the server's clock alone
    writer: str | None


class S3Store(Store):
    flush_s = 30.0
    renames = False
    report_s = 5.0
    poll_s = 1.0

    def __init__(self, bucket: str, prefix: str) -> None:
        self.bucket, self._prefix = bucket, prefix
        self.fence: Callable[[], None] | None = None  # raises once a lease on this store is lost

    def __getstate__(self) -> dict[str, Any]:
        return {"bucket": self.bucket, "_prefix": self._prefix, "endpoint": self.endpoint, "fence": None}

    @cached_property
    def endpoint(self) -> Endpoint:
        found = find_endpoint()
        if found.url is None:  # deltalake does not follow Amazon's redirect to the bucket's region
            with translating(str(self)):
                reply = client_for(found).list_objects_v2(Bucket=self.bucket, Prefix=self._prefix, MaxKeys=1)
            return Endpoint(None, reply["ResponseMetadata"]["HTTPHeaders"].get("x-amz-bucket-region", found.region))
        return found

    def uri(self, key: str = "") -> str:
        return f"s3://{self.bucket}/{self._prefix}{key}"

    def spark_uri(self, key: str) -> str:
        self._check_fence()
        return self.uri(key).replace("s3", "s3a", 1)

    def delta_options(self) -> dict[str, str]:
        self._check_fence()
        return object_store_options(self.endpoint) | {
            "allow_http": "true",
            "max_retries": "4",
            "retry_timeout": "15s",
            "AWS_REGION": self.endpoint.region,  # without it in this spelling, `deltalake` asks the metadata service
        }

    def exists(self, key: str) -> bool:
        with suppress(FileNotFoundError), self._objects() as objects:
            return bool(objects.head(self._prefix + key))
        return False

    def listing(self, folder: str) -> Iterator[str]:
        prefix = f"{self._prefix}{folder}/" if folder else self._prefix
        names = (key.removeprefix(prefix).rstrip("/") for key in self._list(prefix, "/"))
        return filter(None, names)  # S3A marks a folder with an object of no name

    def keys_below(self, folder: str) -> set[str]:
        keys = self._list(f"{self._prefix}{folder}/", "")
        return {key.removeprefix(self._prefix) for key in keys if is_listed(key.rpartition("/")[2])}

    def read(self, key: str) -> bytes | None:
        with suppress(FileNotFoundError), self._objects() as objects:
            return bytes(objects.get(self._prefix + key).bytes())
        return None

    def version(self, key: str) -> Version | None:
        with self._calling() as s3:
            try:
                reply = s3.get_object(Bucket=self.bucket, Key=self._prefix + key)
            except ClientError as error:
                if code_of(error) in _MISSING:
                    return None
                raise
            now = parsedate_to_datetime(reply["ResponseMetadata"]["HTTPHeaders"]["date"])
            age_s = (now - reply["LastModified"]).total_seconds()
            writer = {name.lower(): value for name, value in reply["Metadata"].items()}.get("writer")
            return Version(reply["Body"].read(), reply["ETag"], age_s, writer)

    def swap(self, key: str, data: bytes, etag: str | None) -> str | None:
        """Writes only over that ETag, or without one, only a new object. Returns the new ETag, or None if it lost."""
        condition: dict[str, Any] = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        writer = uuid.uuid4().hex
        for tried in range(1, _TRIES_WHEN_CONTENDED + 1):
            with self._calling() as s3:
                try:
                    return s3.put_object(
                        Bucket=self.bucket, Key=self._prefix + key, Body=data, Metadata={"writer": writer}, **condition
                    )["ETag"]
                except ClientError as error:
                    if code_of(error) in ("PreconditionFailed", "412", *_MISSING):
                        break
                    if code_of(error) not in _CONTENDED:
                        raise
            time.sleep(0.1 * tried)
        present = self.version(key)  # boto3 may have repeated a write of ours that had succeeded
        return present.etag if present and present.writer == writer else None

    @contextmanager
    def open(self, key: str) -> Iterator[pa.NativeFile]:
        with self._objects() as objects:
            file = obstore.open_reader(objects, self._prefix + key, buffer_size=_LEAST_READ_BYTES)
            yield pa.PythonFile(SimpleNamespace(read=file.read, seek=file.seek, tell=file.tell, closed=False), "r")

    def draft(self, key: str) -> Path:
        return Path(tempfile.gettempdir(), f"lakecrawl-{uuid.uuid4().hex}.draft")

    def publish(self, draft: Path, key: str, *, durable: bool = True, replace: bool = True) -> None:
        try:
            if replace:
                with self._objects() as objects:
                    objects.put(self._prefix + key, draft, chunk_size=_PART_BYTES, max_concurrency=2)
            elif not self.swap(key, draft.read_bytes(), None):
                raise FileExistsError(self.uri(key))
        finally:
            draft.unlink()

    def move(self, key: str, new_key: str) -> None:
        with self._calling() as s3:  # boto3 copies an object of over 5 GB in parts
            s3.copy({"Bucket": self.bucket, "Key": self._prefix + key}, self.bucket, self._prefix + new_key)
        self.delete(key)

    def delete(self, key: str) -> None:
        with self._calling() as s3:
            s3.delete_object(Bucket=self.bucket, Key=self._prefix + key)

    def delete_all(self, keys: Iterable[str]) -> None:
        def delete(batch: list[str]) -> None:
            with self._calling() as s3:
                objects = [{"Key": self._prefix + key} for key in batch]
                reply = s3.delete_objects(Bucket=self.bucket, Delete={"Objects": objects, "Quiet": True})  # type: ignore[typeddict-item]
            if reply.get("Errors"):
                self.each(self.delete, batch)  # which says why

        keys = list(keys)
        self.each(delete, (keys[start : start + _DELETES_AT_ONCE] for start in range(0, len(keys), _DELETES_AT_ONCE)))

    def delete_folder(self, folder: str) -> None:
        keys = [key.removeprefix(self._prefix) for key in self._list(f"{self._prefix}{folder}/", "")]
        self.delete_all(key for key in keys if not key.endswith("/"))
        for marker in sorted({f"{folder}/", *(key for key in keys if key.endswith("/"))}, reverse=True):
            self.delete(marker)

    def _list(self, prefix: str, delimiter: str) -> Iterator[str]:
        with self._calling() as s3:
            pages = s3.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=prefix, Delimiter=delimiter)
            for page in pages:
                yield from (one["Key"] for one in page.get("Contents", []))
                yield from (one["Prefix"] for one in page.get("CommonPrefixes", []))

    @contextmanager
    def _calling(self) -> Iterator["S3Client"]:
        self._check_fence()
        with translating(str(self)):
            yield client_for(self.endpoint)

    @contextmanager
    def _objects(self) -> Iterator[obstore.store.S3Store]:
        self._check_fence()
        with translating(str(self)):
            yield objects_for(self.endpoint, self.bucket)

    def _check_fence(self) -> None:
        if self.fence:
            self.fence()
