"""S3 that is slow, busy, under a private authority, or reached with keys that expire."""

import os
import re
import ssl
import subprocess
import sys
import time

import pytest
import trustme

from crawler_lib.storage.roots import open_store
from crawler_lib.storage.s3_client import deltalake_options, find_endpoint
from crawler_lib.tables import catalog, s3a
from tests.support.relay import relaying
from tests.support.seaweed import KEYS


def test_an_upload_may_take_longer_than_any_time_out(s3_root, seaweed, monkeypatch):
    data = os.urandom(40 << 20)
    with relaying(seaweed.url, upload_bytes_per_s=3 << 20) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", relay.url)
        with (store := open_store(s3_root)).writing("large") as draft:
            draft.write_bytes(data)
        assert store.read("large") == data


@pytest.mark.parametrize("client", ["boto3", "deltalake"])
def test_slow_down_is_waited_out(s3_root, seaweed, monkeypatch, client):
    catalog.create_missing(open_store(s3_root), ["texts"])
    with relaying(seaweed.url) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", relay.url)
        store, relay.slow_down_until = open_store(s3_root), time.time() + 9
        assert store.create("claim", True) if client == "boto3" else catalog.open_delta(store, "texts").version() == 0
        assert time.time() > relay.slow_down_until


def test_every_client_trusts_the_bundle_and_asks_for_encryption(s3_root, seaweed, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    script = (
        "import sys; from crawler_lib.storage.roots import open_store\n"
        "from crawler_lib.tables import catalog, session\n"
        "store = open_store(sys.argv[1]); store.put('by-boto3', 1); catalog.create_missing(store, ['texts'])\n"
        "session.get_session(store).range(1).write.format('delta').save(store.spark_uri('by-spark'))"
    )
    with relaying(seaweed.url, tls=context) as relay:
        variables = {"AWS_ENDPOINT_URL": relay.url, "AWS_CA_BUNDLE": str(tmp_path / "ca.pem")}
        environment = os.environ | variables | {"AWS_SERVER_SIDE_ENCRYPTION": "AES256"}
        done = subprocess.run([sys.executable, "-c", script, s3_root], env=environment, capture_output=True, text=True)
    writes = [head.lower() for head in relay.heads if head.startswith(b"PUT")]
    assert done.returncode == 0, re.findall(r"(?m)^(?!\s).{1,400}", done.stderr)
    for name in (b"by-boto3", b"_delta_log", b"by-spark"):
        assert {b"x-amz-server-side-encryption: aes256" in head for head in writes if name in head} == {True}, name


def test_an_open_table_renews_keys_that_expire(s3_root, tmp_path, monkeypatch):
    catalog.create_missing(open_store(s3_root), ["texts"])
    keys = {"Version": 1, "AccessKeyId": KEYS["accessKey"], "SecretAccessKey": KEYS["secretKey"]}
    (tmp_path / "keys.py").write_text(
        f"import datetime as d, json; open({str(tmp_path / 'calls')!r}, 'a').write('x')\n"
        f"print(json.dumps({keys!r} | {{'Expiration': f'{{d.datetime.now(d.UTC) + d.timedelta(seconds=2):%FT%TZ}}'}}))"
    )
    (tmp_path / "config").write_text(f"[default]\ncredential_process = {sys.executable} {tmp_path / 'keys.py'}\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    table = catalog.open_delta(open_store(s3_root), "texts")
    calls = (tmp_path / "calls").read_text()
    time.sleep(3)
    table.update_incremental()
    assert (tmp_path / "calls").read_text() != calls


@pytest.mark.parametrize(
    ("variables", "url"),
    [
        ({"AWS_DEFAULT_REGION": "eu-west-1"}, None),
        ({"AWS_DEFAULT_REGION": "cn-north-1"}, "https://crawls.s3.cn-north-1.amazonaws.com.cn"),
        (
            {"AWS_DEFAULT_REGION": "us-east-2", "AWS_USE_FIPS_ENDPOINT": "true"},
            "https://crawls.s3-fips.us-east-2.amazonaws.com",
        ),
    ],
)
def test_the_options_for_amazons_other_endpoints(monkeypatch, variables, url):
    """Only options are worked out here. No request is made."""
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert deltalake_options(endpoint := find_endpoint(), "crawls").get("aws_endpoint_url") == url
    assert ("endpoint.fips" in s3a.options_for(endpoint)) == ("fips" in str(url))
