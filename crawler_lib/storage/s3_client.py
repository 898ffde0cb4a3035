"""The clients for S3, configured by the usual AWS chain, and their failures in plain words."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple, cast

import boto3
import obstore
from botocore import exceptions
from botocore.config import Config

from crawler_lib.errors import CrawlError, InputError, StoreError
from crawler_lib.storage.store import PARALLEL_REQUESTS

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client
    from obstore.store import S3Config

_WRONG_KEYS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "AccessDenied", "403")
_PASSING = (
    obstore.exceptions.GenericError,
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.CredentialRetrievalError,
)
_GIVE_KEYS = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or give this machine a role."


class Endpoint(NamedTuple):
    url: str | None  # None is Amazon's own
    region: str


def find_endpoint() -> Endpoint:
    with translating("S3"):
        meta = _session(_aws_variables()).client("s3").meta
    own = None if meta.endpoint_url.endswith((".amazonaws.com", ".amazonaws.com.cn")) else meta.endpoint_url
    region = os.environ.get("AWS_REGION") or meta.region_name
    return Endpoint(own, "us-east-1" if region == "aws-global" else region)


def client_for(endpoint: Endpoint) -> "S3Client":
    return _client(endpoint, _aws_variables())


def objects_for(endpoint: Endpoint, bucket: str) -> obstore.store.S3Store:
    return _objects(bucket, frozenset(object_store_options(endpoint).items()))


def object_store_options(endpoint: Endpoint) -> dict[str, str]:
    """Options for obstore and `deltalake`. They know only part of the AWS chain, so they get boto3's present keys."""
    with translating("S3"):
        if (credentials := _session(_aws_variables()).get_credentials()) is None:
            raise exceptions.NoCredentialsError
        keys = credentials.get_frozen_credentials()
    named = {
        "aws_region": endpoint.region,
        "aws_endpoint_url": endpoint.url,
        "aws_access_key_id": keys.access_key,
        "aws_secret_access_key": keys.secret_key,
        "aws_session_token": keys.token,
    }
    return {name: value for name, value in named.items() if value}


def code_of(error: exceptions.ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


@contextmanager
def translating(place: str) -> Iterator[None]:
    try:
        yield
    except exceptions.ClientError as error:
        raise _refusal(place, code_of(error)) from None
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
        raise InputError(f"No AWS credentials were found for {place}. {_GIVE_KEYS}") from None
    except (obstore.exceptions.PermissionDeniedError, obstore.exceptions.UnauthenticatedError):
        raise _refusal(place, "403") from None
    except _PASSING as error:
        raise StoreError(place, type(error).__name__) from None
    except (exceptions.BotoCoreError, ValueError) as error:
        raise InputError(f"The AWS settings for {place} are wrong: {error}. Check the AWS_* variables.") from None


def _refusal(place: str, code: str) -> CrawlError:
    if code == "NoSuchBucket":
        return InputError(f"The bucket of {place} does not exist. Create it, or check its name and AWS_ENDPOINT_URL.")
    if code in _WRONG_KEYS:
        return InputError(
            f"S3 refuses our keys for {place} ({code}). They must list, read, write and delete there. {_GIVE_KEYS}"
        )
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
        connect_timeout=3,
        read_timeout=10,
        retries={"mode": "standard", "total_max_attempts": 4},
        max_pool_connections=PARALLEL_REQUESTS + 8,
        s3={"addressing_style": "path" if endpoint.url else "auto"},
        request_checksum_calculation="when_required",  # many servers other than Amazon's refuse the newer checksums
        response_checksum_validation="when_required",
    )
    return _session(variables).client("s3", endpoint.region, endpoint_url=endpoint.url, config=config)


@lru_cache(maxsize=16)
def _objects(bucket: str, options: frozenset[tuple[str, str]]) -> obstore.store.S3Store:
    return obstore.store.S3Store(
        bucket,
        config=cast("S3Config", dict(options)),
        client_options={"allow_http": True, "connect_timeout": "3s", "read_timeout": "10s", "timeout": "10m"},
        retry_config={"max_retries": 4},
    )
