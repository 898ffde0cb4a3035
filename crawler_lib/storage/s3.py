"""A prefix in an S3 bucket as a store. It holds no secret, so it can be sent to executors."""

import errno
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import pyarrow as pa
from boto3.s3.transfer import TransferConfig
from botocore.exceptions import ClientError

from crawler_lib.storage.s3_client import (
    SLOW_DOWN_PATIENCE_S,
    Endpoint,
    ca_bundle,
    client_for,
    code_of,
    deltalake_options,
    find_endpoint,
    patiently,
)
from crawler_lib.storage.s3_object import S3Object, body_of
from crawler_lib.storage.store import Store, is_listed

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client
    from mypy_boto3_s3.type_defs import CopySourceTypeDef, DeleteTypeDef, ListObjectsV2OutputTypeDef

_MISSING = ("NoSuchKey", "404")
_CONTENDED = ("ConditionalRequestConflict", "409")
_TRIES_WHEN_CONTENDED = 5
_DELETES_AT_ONCE = 1_000
_IN_PARTS = TransferConfig(
    multipart_threshold=64 << 20, multipart_chunksize=64 << 20, max_concurrency=2, preferred_transfer_client="classic"
)

T = TypeVar("T")


class Version(NamedTuple):
    data: bytes
    etag: str
    age_s: float  # by the server's clock alone
    writer: str | None


class S3Store(Store):
    flush_s = 30.0
    is_remote = True
    report_s = 7.5
    poll_s = 1.0
    patience_s = SLOW_DOWN_PATIENCE_S

    def __init__(self, bucket: str, prefix: str) -> None:
        self.bucket = bucket
        self._prefix = prefix
        self.fence: Callable[[], None] | None = None  # raises once a lease on this store is lost

    def __getstate__(self) -> dict[str, Any]:
        return {"bucket": self.bucket, "_prefix": self._prefix, "endpoint": self.endpoint, "fence": None}

    @cached_property
    def endpoint(self) -> Endpoint:
        found = find_endpoint()
        if found.url is None:  # deltalake does not follow Amazon's redirect to the bucket's region
            first_key = partial(client_for(found).list_objects_v2, Bucket=self.bucket, Prefix=self._prefix, MaxKeys=1)
            headers = patiently(str(self), first_key)["ResponseMetadata"]["HTTPHeaders"]
            return found._replace(region=headers.get("x-amz-bucket-region", found.region))
        return found

    def uri(self, key: str = "") -> str:
        return f"s3://{self.bucket}/{self._prefix}{key}"

    def spark_uri(self, key: str) -> str:
        self._check_fence()
        return self.uri(key).replace("s3", "s3a", 1)

    def delta_options(self) -> dict[str, str]:
        self._check_fence()
        return deltalake_options(self.endpoint, self.bucket)

    def delta_variables(self) -> dict[str, str]:
        bundle = ca_bundle()
        return {"SSL_CERT_FILE": bundle} if bundle else {}

    def exists(self, key: str) -> bool:
        with suppress(FileNotFoundError):
            return bool(self.call(lambda s3: s3.head_object(Bucket=self.bucket, Key=self._prefix + key)))
        return False

    def listing(self, folder: str) -> Iterator[str]:
        prefix = f"{self._prefix}{folder}/" if folder else self._prefix
        names = (key.removeprefix(prefix).rstrip("/") for key in self._list(prefix, "/"))
        return filter(None, names)  # S3A marks a folder with an object of no name

    def keys_below(self, folder: str) -> set[str]:
        keys = self._list(f"{self._prefix}{folder}/", "")
        return {key.removeprefix(self._prefix) for key in keys if is_listed(key.rpartition("/")[2])}

    def read(self, key: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._get(key)[0]
        return None

    def version(self, key: str) -> Version | None:
        try:
            data, reply = self._get(key)
        except FileNotFoundError:
            return None
        now = parsedate_to_datetime(reply["ResponseMetadata"]["HTTPHeaders"]["date"])
        age_s = (now - reply["LastModified"]).total_seconds()
        writer = {name.lower(): value for name, value in reply["Metadata"].items()}.get("writer")
        return Version(data, reply["ETag"], age_s, writer)

    def swap(self, key: str, data: bytes, etag: str | None) -> str | None:
        """Writes only over that ETag, or without one, only a new object. Returns the new ETag, or None if it lost."""
        condition: dict[str, Any] = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        writer = uuid.uuid4().hex
        options: dict[str, Any] = condition | self.endpoint.write_options | {"Metadata": {"writer": writer}}

        def put(s3: "S3Client") -> str | None:
            for tried in range(1, _TRIES_WHEN_CONTENDED + 1):
                try:
                    return s3.put_object(Bucket=self.bucket, Key=self._prefix + key, Body=data, **options)["ETag"]
                except ClientError as error:
                    if code_of(error) in ("PreconditionFailed", "412", *_MISSING):
                        break
                    if code_of(error) not in _CONTENDED:
                        raise
                time.sleep(0.1 * tried)
                self._check_fence()
            return None

        if new_etag := self.call(put):
            return new_etag
        present = self.version(key)  # boto3 may have repeated a write of ours that had succeeded
        return present.etag if present and present.writer == writer else None

    def open(self, key: str) -> pa.NativeFile:
        return pa.PythonFile(S3Object(partial(self._read_range, key)), "r")

    def draft(self, key: str) -> Path:
        return Path(tempfile.gettempdir(), f"lakecrawl-{uuid.uuid4().hex}.draft")

    def publish(self, draft: Path, key: str, *, durable: bool = True, replace: bool = True) -> None:
        try:
            if replace:
                self.call(partial(self._upload, draft, key))
            elif not self.swap(key, draft.read_bytes(), None):
                raise FileExistsError(self.uri(key))
        finally:
            draft.unlink()

    def move(self, key: str, new_key: str) -> None:
        source: CopySourceTypeDef = {"Bucket": self.bucket, "Key": self._prefix + key}
        # boto3 copies an object of over 5 GB in parts.
        self.call(lambda s3: s3.copy(source, self.bucket, self._prefix + new_key, self.endpoint.write_options))
        self.delete(key)

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError):
            self.call(lambda s3: s3.delete_object(Bucket=self.bucket, Key=self._prefix + key))

    def delete_all(self, keys: Iterable[str]) -> None:
        def delete(batch: list[str]) -> None:
            objects: DeleteTypeDef = {"Objects": [{"Key": self._prefix + key} for key in batch], "Quiet": True}
            if self.call(lambda s3: s3.delete_objects(Bucket=self.bucket, Delete=objects)).get("Errors"):
                self.each(self.delete, batch)  # which says why

        keys = list(keys)
        self.each(delete, (keys[start : start + _DELETES_AT_ONCE] for start in range(0, len(keys), _DELETES_AT_ONCE)))

    def delete_folder(self, folder: str) -> None:
        keys = [key.removeprefix(self._prefix) for key in self._list(f"{self._prefix}{folder}/", "")]
        self.delete_all(key for key in keys if not key.endswith("/"))
        for marker in sorted({f"{folder}/", *(key for key in keys if key.endswith("/"))}, reverse=True):
            self.delete(marker)

    def call(self, request: Callable[["S3Client"], T]) -> T:
        """Make a request. The lease is checked before each try, so that no write lands after a takeover."""

        def fenced() -> T:
            self._check_fence()
            return request(client_for(self.endpoint))

        return patiently(str(self), fenced, self.patience_s)

    def pages_of_keys(self, prefix: str, delimiter: str = "") -> Iterator["ListObjectsV2OutputTypeDef"]:
        options: dict[str, Any] = {"Bucket": self.bucket, "Prefix": prefix, "Delimiter": delimiter}
        while True:
            page = self.call(lambda s3: s3.list_objects_v2(**options))
            yield page
            if not page.get("IsTruncated"):
                return
            options["ContinuationToken"] = page["NextContinuationToken"]

    def _list(self, prefix: str, delimiter: str) -> Iterator[str]:
        for page in self.pages_of_keys(prefix, delimiter):
            yield from (one["Key"] for one in page.get("Contents", []))
            yield from (one["Prefix"] for one in page.get("CommonPrefixes", []))

    def _get(self, key: str, **options: Any) -> tuple[bytes, Any]:
        def get(s3: "S3Client") -> tuple[bytes, Any]:
            try:
                reply = s3.get_object(Bucket=self.bucket, Key=self._prefix + key, **options)
            except ClientError as error:
                if code_of(error) == "InvalidRange":  # some servers say so of an empty object
                    return b"", {}
                raise
            return body_of(reply), reply

        try:
            return self.call(get)
        except FileNotFoundError:
            raise FileNotFoundError(errno.ENOENT, "there is no such object", self.uri(key)) from None

    def _read_range(self, key: str, byte_range: str) -> tuple[bytes, int]:
        data, reply = self._get(key, Range=f"bytes={byte_range}")
        return data, int(reply["ContentRange"].rpartition("/")[2]) if "ContentRange" in reply else len(data)

    def _upload(self, draft: Path, key: str, s3: "S3Client") -> None:
        options: dict[str, Any] = self.endpoint.write_options
        if draft.stat().st_size < _IN_PARTS.multipart_threshold:  # which saves the threads of a transfer
            with draft.open("rb") as file:  # a file goes in pieces, and the time-out holds for each
                s3.put_object(Bucket=self.bucket, Key=self._prefix + key, Body=file, **options)
        else:
            s3.upload_file(str(draft), self.bucket, self._prefix + key, options, Config=_IN_PARTS)

    def _check_fence(self) -> None:
        if self.fence:
            self.fence()
