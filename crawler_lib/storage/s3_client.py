"""The client for S3, configured by the usual AWS chain, its patience, and its failures in plain words.

It is boto3's, which knows every way to configure AWS, and whose time-outs hold for each piece of an upload.
"""

import errno
import os
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import boto3
from boto3.exceptions import RetriesExceededError, S3UploadFailedError
from botocore import exceptions
from botocore.config import Config
from botocore.credentials import RefreshableCredentials

from crawler_lib.errors import InputError, StoreError
from crawler_lib.storage.store import PARALLEL_REQUESTS

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

T = TypeVar("T")

SLOW_DOWN_PATIENCE_S = 900.0  # Amazon sends SlowDown for as long as a prefix is scaling
LONGEST_PAUSE_S = 5.0
TRIES_OF_A_BODY = 4
_SLOW_DOWN = (
    "SlowDown",
    "ServiceUnavailable",
    "RequestLimitExceeded",
    "TooManyRequests",
    "InternalError",
    "503",
    "429",
)
_WRONG_KEYS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "AccessDenied", "403")
_PASSING = (
    RetriesExceededError,
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.CredentialRetrievalError,
)
_GIVE_KEYS = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or give this machine a role."
_ENCRYPTIONS = ("AES256", "aws:kms", "aws:kms:dsse")


class BodyBrokeOffError(Exception):
    """A reply ended before its body did. boto3 does not repeat such a request."""


class Endpoint(NamedTuple):
    """Where the store is, and how it encrypts what we write. It holds no secret."""

    url: str | None  # None is Amazon's own
    region: str
    encryption: str | None = None
    kms_key: str | None = None

    @property
    def write_options(self) -> dict[str, str]:
        named = {"ServerSideEncryption": self.encryption, "SSEKMSKeyId": self.kms_key}
        return {name: value for name, value in named.items() if value}


def find_endpoint() -> Endpoint:
    with translating("S3"):
        meta = _session(_aws_variables()).client("s3").meta
    own = None if meta.endpoint_url.endswith((".amazonaws.com", ".amazonaws.com.cn")) else meta.endpoint_url
    region = os.environ.get("AWS_REGION") or meta.region_name
    kms_key = os.environ.get("AWS_SSE_KMS_KEY_ID") or None
    encryption = os.environ.get("AWS_SERVER_SIDE_ENCRYPTION") or ("aws:kms" if kms_key else None)
    if encryption not in (None, *_ENCRYPTIONS):
        raise InputError(f"Bad value for AWS_SERVER_SIDE_ENCRYPTION ({encryption!r}): give {', '.join(_ENCRYPTIONS)}.")
    return Endpoint(own, "us-east-1" if region == "aws-global" else region, encryption, kms_key)


def client_for(endpoint: Endpoint) -> "S3Client":
    return _client(endpoint, _aws_variables())


def ca_bundle() -> str | None:
    """The file of authorities that boto3 was told to trust, by AWS_CA_BUNDLE or in a profile."""
    bundle: str | None = _session(_aws_variables())._session.get_config_variable("ca_bundle")
    return bundle


def uses_fips(endpoint: Endpoint) -> bool:
    return endpoint.url is None and "//s3-fips." in client_for(endpoint).meta.endpoint_url


def deltalake_options(endpoint: Endpoint, bucket: str) -> dict[str, str]:
    """The options that point `deltalake` at the server that boto3 uses, with the same keys."""
    named = {
        "AWS_REGION": endpoint.region,  # without it in this spelling, `deltalake` asks the metadata service
        "aws_endpoint_url": endpoint.url,
        "aws_server_side_encryption": endpoint.encryption,
        "aws_sse_kms_key_id": endpoint.kms_key,
        "allow_http": "true",
        "max_retries": "200",
        "backoff_config.init_backoff": "500ms",
        "backoff_config.max_backoff": "5s",
        "backoff_config.base": "3",
        "retry_timeout": "240s",  # a request is signed once, and for five minutes
        "timeout": "10m",  # of a whole request, which may be an upload on a slow line
    }
    amazons_host = "" if endpoint.url else client_for(endpoint).meta.endpoint_url.removeprefix("https://")
    if amazons_host not in ("", "s3.amazonaws.com", f"s3.{endpoint.region}.amazonaws.com"):  # FIPS, or in China
        named["aws_endpoint_url"] = f"https://{bucket}.{amazons_host}"
        named["aws_virtual_hosted_style_request"] = "true"
    return {name: value for name, value in (named | _key_options()).items() if value}


def _key_options() -> dict[str, str | None]:
    """Keys that last are handed over. `deltalake` gets those that expire by itself, so that it can renew them."""
    with translating("S3"):
        credentials = _session(_aws_variables()).get_credentials()
        if credentials is None:
            raise exceptions.NoCredentialsError
        keys = credentials.get_frozen_credentials()
    if isinstance(credentials, RefreshableCredentials) and credentials.method != "env":
        return {"AWS_FORCE_CREDENTIAL_LOAD": "true"}
    return {
        "aws_access_key_id": keys.access_key,
        "aws_secret_access_key": keys.secret_key,
        "aws_session_token": keys.token,
    }


def patiently(place: str, request: Callable[[], T], patience_s: float = SLOW_DOWN_PATIENCE_S) -> T:
    """Make a request, and repeat it while the store asks us to slow down or breaks its reply off.

    A store that does not answer gets only boto3's few tries: a driver that is cut off is about to lose its lease.
    """
    give_up_at = time.monotonic() + patience_s
    pause_s = 0.25
    broken_bodies = 0
    with translating(place):
        while True:
            try:
                return request()
            except BodyBrokeOffError:
                broken_bodies += 1
                if broken_bodies >= TRIES_OF_A_BODY:
                    raise StoreError(place, "its replies break off") from None
            except (exceptions.ClientError, S3UploadFailedError) as error:
                if code_of(error) not in _SLOW_DOWN or time.monotonic() >= give_up_at:
                    raise
            time.sleep(random.uniform(pause_s / 2, pause_s))
            pause_s = min(2 * pause_s, LONGEST_PAUSE_S)


def code_of(error: BaseException) -> str:
    """S3's name for an error. That of an upload is wrapped in another."""
    refusal = error.__context__ if isinstance(error, S3UploadFailedError) else error
    return refusal.response.get("Error", {}).get("Code", "") if isinstance(refusal, exceptions.ClientError) else ""


@contextmanager
def translating(place: str) -> Iterator[None]:
    try:
        yield
    except (exceptions.ClientError, S3UploadFailedError) as error:
        raise _refusal(place, code_of(error)) from None
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
        raise InputError(f"No AWS credentials were found for {place}. {_GIVE_KEYS}") from None
    except exceptions.SSLError:
        raise InputError(
            f"The TLS handshake with the server of {place} failed. For a private authority, set AWS_CA_BUNDLE."
        ) from None
    except _PASSING as error:
        raise StoreError(place, type(error).__name__) from None
    except (exceptions.BotoCoreError, ValueError) as error:
        raise InputError(f"The AWS settings for {place} are wrong: {error}. Check the AWS_* variables.") from None


def _refusal(place: str, code: str) -> Exception:
    if code in ("NoSuchKey", "404"):
        return FileNotFoundError(errno.ENOENT, "there is no such object", place)
    if code == "NoSuchBucket":
        return InputError(f"The bucket of {place} does not exist. Create it, or check its name and AWS_ENDPOINT_URL.")
    if code in _WRONG_KEYS:
        return InputError(
            f"S3 refuses our keys for {place} ({code}). They must list, read, write and delete there. {_GIVE_KEYS}"
        )
    if code == "InvalidObjectState":
        return InputError(f"{place} is archived. Restore it on S3 first.")
    if code == "NotImplemented":
        return InputError(f"The server of {place} lacks conditional writes, which the lease needs. Use a newer one.")
    return StoreError(place, code)


def _aws_variables() -> frozenset[tuple[str, str]]:
    """Sessions are kept by these, so that a notebook which corrects its keys need not restart."""
    return frozenset((name, os.environ[name]) for name in os.environ if name.startswith("AWS_"))


@cache
def _session(_variables: frozenset[tuple[str, str]]) -> boto3.Session:
    return boto3.Session()


@cache
def _client(endpoint: Endpoint, variables: frozenset[tuple[str, str]]) -> "S3Client":
    config = Config(
        connect_timeout=5,  # it also holds for each piece of an upload
        read_timeout=10,
        retries={"mode": "standard", "total_max_attempts": 4},
        max_pool_connections=PARALLEL_REQUESTS + 8,
        s3={"addressing_style": "path" if endpoint.url else "auto"},
        request_checksum_calculation="when_required",  # many servers other than Amazon's refuse the newer checksums
        response_checksum_validation="when_required",
    )
    return _session(variables).client("s3", endpoint.region, endpoint_url=endpoint.url, config=config)
