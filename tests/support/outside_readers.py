"""Other people's engines, on a Delta table in a folder or on S3, with keys that only read."""

import os
from importlib.util import find_spec
from pathlib import Path

import duckdb
import polars
from deltalake import DeltaTable

from tests.support.seaweed import READING_KEYS


def reading_options():
    return {
        "AWS_ACCESS_KEY_ID": READING_KEYS["accessKey"],
        "AWS_SECRET_ACCESS_KEY": READING_KEYS["secretKey"],
        "AWS_ENDPOINT_URL": os.environ["AWS_ENDPOINT_URL"],
        "AWS_REGION": "us-east-1",
        "AWS_ALLOW_HTTP": "true",
    }


def duck(query, *values):
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name in ("httpfs", "delta"):
        package = Path(find_spec(f"duckdb_extension_{name}").origin).parent
        connection.load_extension(str(next(package.rglob("*.duckdb_extension"))))
    address = os.environ["AWS_ENDPOINT_URL"].removeprefix("http://")
    connection.execute(
        "create secret (type s3, key_id ?, secret ?, endpoint ?, region 'us-east-1', url_style 'path', use_ssl false)",
        [*READING_KEYS.values(), address],
    )
    return sorted(connection.execute(query, values).fetchall())


def rows_by_each_reader(table, spark, columns):
    options = reading_options() if table.startswith("s3") else None
    hadoop = {"fs.s3a.impl.disable.cache": "true", "fs.s3a.access.key": READING_KEYS["accessKey"]}
    hadoop["fs.s3a.secret.key"] = READING_KEYS["secretKey"]
    hadoop["fs.s3a.bucket.crawls.aws.credentials.provider"] = "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"
    plain = spark.newSession().read.format("delta").options(**hadoop).load(table.replace("s3:", "s3a:"))
    frame = DeltaTable(table, storage_options=options).to_pandas(columns=columns)
    return {
        "duckdb": duck(f"select {', '.join(columns)} from delta_scan(?)", table),
        "polars": sorted(polars.read_delta(table, storage_options=options).select(columns).rows()),
        "deltalake": sorted(frame.itertuples(index=False, name=None)),
        "spark": sorted(map(tuple, plain.select(columns).collect())),
    }
