"""SeaweedFS's S3 server, on loopback."""

import contextlib
import json
import socket

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.crawls import PROJECT, wait_until
from tests.support.processes import running
from tests.support.server import closed_port

KEYS = {"accessKey": "test-key", "secretKey": "test-secret-7f3a9c"}
READING_KEYS = {"accessKey": "reading-key", "secretKey": "reading-secret-51c0de"}
BUCKET = "crawls"


class Seaweed:
    def __init__(self, folder):
        self._folder, self._stack = folder, contextlib.ExitStack()
        self._reserved = socket.socket()  # its address is known long before it starts
        self._reserved.bind(("127.0.0.1", 0))
        self._port = self._reserved.getsockname()[1]
        self._ports = {}
        self.url = f"http://127.0.0.1:{self._port}"
        identity = {"name": "tests", "credentials": [KEYS], "actions": ["Admin", "Read", "Write", "List"]}
        reader = {"name": "analyst", "credentials": [READING_KEYS], "actions": ["Read", "List"]}
        (folder / "keys.json").write_text(json.dumps({"identities": [identity, reader]}))

    def start(self):
        parts = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
        self._ports = self._ports or {part: closed_port() for part in parts} | {"s3.port": self._port}
        self._reserved.close()
        command = [PROJECT / ".services/seaweedfs/bin/weed", "server", "-s3", f"-s3.config={self._folder}/keys.json"]
        command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-master.telemetry=false"]
        command += [f"-dir={self._folder}", "-master.volumeSizeLimitMB=256", "-volume.max=40", "-s3.port.iceberg=0"]
        command += ["-volume.minFreeSpace=0", *(f"-{part}={port}" for part, port in self._ports.items())]
        self._stack.enter_context(running(command, self._folder / "log.txt", cwd=self._folder))
        wait_until(self._takes_writes)

    def stop(self):
        self._stack.close()

    def _takes_writes(self):
        config = Config(retries={"total_max_attempts": 1}, read_timeout=10)
        s3 = boto3.Session(*KEYS.values()).client("s3", "us-east-1", endpoint_url=self.url, config=config)
        with contextlib.suppress(BotoCoreError, ClientError):
            s3.create_bucket(Bucket=BUCKET)
        with contextlib.suppress(BotoCoreError, ClientError):
            return s3.put_object(Bucket=BUCKET, Key="ready", Body=b"yes")
        return False
