"""Configures Spark's S3A as boto3 is: its endpoint, encryption, authorities and chain of credentials."""

import hashlib
from pathlib import Path

from pyspark.sql import SparkSession

from crawler_lib.storage.local import LocalStore
from crawler_lib.storage.s3 import S3Store
from crawler_lib.storage.s3_client import Endpoint, ca_bundle, uses_fips
from crawler_lib.storage.store import Store
from crawler_lib.tables.jars import cache_folder

_OPTIONS = {
    "aws.credentials.provider": "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider",
    # A driver that is cut off should give up soon, since its lease will be taken. SlowDown has limits of its own.
    "attempts.maximum": "2",
    "retry.limit": "3",
    "connection.timeout": "15s",
    "connection.establish.timeout": "15s",
}
_ENCRYPTIONS = {"AES256": "AES256", "aws:kms": "SSE-KMS", "aws:kms:dsse": "DSSE-KMS"}
_STORE_PASSWORD = "public"  # Java reads no store without one, and this one holds only certificates


def configure(spark: SparkSession, store: Store) -> None:
    """What the user has set for S3A stays. No secret enters Spark's settings."""
    assert isinstance(store, S3Store)
    hadoop, options = spark.sparkContext._jsc.hadoopConfiguration(), options_for(store.endpoint)
    chosen = {name.removeprefix("spark.hadoop.fs.s3a.") for name, _ in spark.sparkContext.getConf().getAll()}
    for name in options.keys() - chosen:
        hadoop.setIfUnset(f"fs.s3a.bucket.{store.bucket}.{name}", options[name])
    system = spark._jvm.System  # type: ignore[union-attr]
    if (bundle := ca_bundle()) and not system.getProperty("javax.net.ssl.trustStore"):
        system.setProperty("javax.net.ssl.trustStore", _trust_store(Path(bundle).read_bytes()))
        system.setProperty("javax.net.ssl.trustStorePassword", _STORE_PASSWORD)


def options_for(endpoint: Endpoint) -> dict[str, str]:
    options = _OPTIONS | {"endpoint.region": endpoint.region}
    if endpoint.url:
        options |= {"endpoint": endpoint.url, "path.style.access": "true"}
    if uses_fips(endpoint):
        options["endpoint.fips"] = "true"
    if endpoint.encryption:
        options["encryption.algorithm"] = _ENCRYPTIONS[endpoint.encryption]
    if endpoint.kms_key:
        options["encryption.key"] = endpoint.kms_key
    return options


def _trust_store(pem: bytes) -> str:
    """The path of a Java trust store with these authorities, and the usual ones for all else that the JVM reaches."""
    import certifi
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, pkcs12

    pem += b"\n" + Path(certifi.where()).read_bytes()
    cache, name = LocalStore(cache_folder()), f"trust-{hashlib.sha256(pem).hexdigest()[:16]}.p12"
    if not cache.exists(name):
        certificates = enumerate(x509.load_pem_x509_certificates(pem))
        entries = [pkcs12.PKCS12Certificate(certificate, b"%d" % number) for number, certificate in certificates]
        encryption = BestAvailableEncryption(_STORE_PASSWORD.encode())
        with cache.writing(name) as draft:
            draft.write_bytes(pkcs12.serialize_java_truststore(entries, encryption))
    return cache.uri(name)
