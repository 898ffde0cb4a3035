"""Configures Spark's S3A as boto3 is: its endpoint, encryption, authorities and chain of credentials."""

from pathlib import Path
from typing import Any

import certifi
from pyspark.sql import SparkSession

from crawler_lib.storage.s3 import S3Store
from crawler_lib.storage.s3_client import Endpoint, ca_bundle, uses_fips
from crawler_lib.storage.store import Store

_OPTIONS = {
    "aws.credentials.provider": "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider",
    # A driver that is cut off should give up soon, since its lease will be taken. SlowDown has limits of its own.
    "attempts.maximum": "2",
    "retry.limit": "3",
    "connection.timeout": "15s",
    "connection.establish.timeout": "15s",
}
_ENCRYPTIONS = {"AES256": "AES256", "aws:kms": "SSE-KMS", "aws:kms:dsse": "DSSE-KMS"}


def configure(spark: SparkSession, store: Store) -> None:
    """What the user has set for S3A stays. No secret enters Spark's settings."""
    assert isinstance(store, S3Store)
    hadoop = spark.sparkContext._jsc.hadoopConfiguration()
    options = options_for(store.endpoint)
    chosen = {name.removeprefix("spark.hadoop.fs.s3a.") for name, _ in spark.sparkContext.getConf().getAll()}
    for name in options.keys() - chosen:
        hadoop.setIfUnset(f"fs.s3a.bucket.{store.bucket}.{name}", options[name])
    system = spark._jvm.System  # type: ignore[union-attr]
    bundle = ca_bundle()
    if bundle and not system.getProperty("javax.net.ssl.trustStore"):
        system.setProperty("javax.net.ssl.trustStore", _trust_store(spark._jvm, Path(bundle).read_bytes()))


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


def _trust_store(jvm: Any, pem: bytes) -> str:
    """The path of a trust store with these authorities, and the usual ones for all else that the JVM reaches."""
    java = jvm.java
    reader = java.security.cert.CertificateFactory.getInstance("X.509")
    pem += b"\n" + Path(certifi.where()).read_bytes()
    store = java.security.KeyStore.getInstance("JKS")
    store.load(None, None)
    for number, certificate in enumerate(reader.generateCertificates(java.io.ByteArrayInputStream(pem)).toArray()):
        store.setCertificateEntry(str(number), certificate)
    file = java.io.File.createTempFile("lakecrawl-", ".jks")
    file.deleteOnExit()
    out = java.io.FileOutputStream(file)
    store.store(out, java.nio.CharBuffer.allocate(0).array())  # it holds only certificates, and so needs no password
    out.close()
    return str(file.getPath())
