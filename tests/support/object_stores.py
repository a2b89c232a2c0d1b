"""Real object stores on 127.0.0.1, each in a temporary folder: MinIO for S3, and Azurite. `.ci/run` installs both."""

import base64
import os
import re
import secrets
import select
import shutil
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from support.databases import free_port

BUCKET = "lago"
_FOLDERS = [Path(sys.prefix, "minio/bin"), Path(sys.prefix, "azurite/node_modules/.bin")]


@dataclass(frozen=True)
class ObjectStore:
    url: str
    """Of a bucket or container that exists."""
    env: dict
    """All that a client needs. It is also in this process's environment while the server runs."""
    secret: str
    port: int

    def new_url(self):
        return f"{self.url}/{secrets.token_hex(4)}"

    def env_at(self, port):
        """The same, for a server that is down or a proxy."""
        return {name: value.replace(f"127.0.0.1:{self.port}", f"127.0.0.1:{port}") for name, value in self.env.items()}


def _program(name):
    found = shutil.which(name, path=os.pathsep.join([*map(str, _FOLDERS), os.environ["PATH"]]))
    assert found, f"{name} is not installed: see install_object_stores in .ci/run"
    return found


@contextmanager
def _serving(command, server_env, store, make_bucket):
    others = {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "AZURE_", "FSSPEC_"))}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        tempfile.TemporaryDirectory(prefix="prata-store-") as folder,
        subprocess.Popen(command, cwd=folder, env=others | server_env | {"HOME": folder}, **quiet) as server,
        mock.patch.dict(os.environ, others | store.env, clear=True),
    ):
        try:
            deadline = time.monotonic() + 120
            while True:
                assert server.poll() is None, f"{command[0]} did not start"
                try:
                    make_bucket()  # With a key that only this server knows.
                    break
                except Exception:
                    if time.monotonic() > deadline:
                        raise
                    time.sleep(0.2)
            yield store
        finally:
            server.kill()


def s3():
    import boto3

    port, secret = free_port(), secrets.token_hex(16)
    env = {
        "AWS_ACCESS_KEY_ID": "test-key",
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_MAX_ATTEMPTS": "1",
        "no_proxy": "127.0.0.1",
    }
    settings = {"MINIO_ROOT_USER": "test-key", "MINIO_ROOT_PASSWORD": secret}
    settings |= dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"), "off")
    return _serving(
        [_program("minio"), "server", "--quiet", "--address", f"127.0.0.1:{port}", "data"],
        settings,
        ObjectStore(f"s3://{BUCKET}", env, secret, port),
        lambda: boto3.session.Session().client("s3").create_bucket(Bucket=BUCKET),
    )


def azure():
    from azure.storage.blob import BlobServiceClient

    port, secret = free_port(), base64.b64encode(secrets.token_bytes(33)).decode()
    connection = (
        f"DefaultEndpointsProtocol=http;AccountName=conta;AccountKey={secret};"
        f"BlobEndpoint=http://127.0.0.1:{port}/conta;"
    )
    env = {"AZURE_STORAGE_CONNECTION_STRING": connection, "AWS_EC2_METADATA_DISABLED": "true", "no_proxy": "127.0.0.1"}
    flags = ["--blobHost", "127.0.0.1", "--blobPort", str(port), "--inMemoryPersistence", "--silent"]
    return _serving(
        [_program("azurite-blob"), *flags, "--disableTelemetry", "--skipApiVersionCheck"],
        {"AZURITE_ACCOUNTS": f"conta:{secret}"},
        ObjectStore(f"abfs://{BUCKET}", env, secret, port),
        lambda: BlobServiceClient.from_connection_string(connection, retry_total=0).create_container(BUCKET),
    )


@contextmanager
def counting(store):
    """Gives the environment of a relay to the store, and the list of the requests that pass it."""
    requests = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", store.port)) as server, suppress(OSError):
                while data := (source := select.select([self.request, server], [], [])[0][0]).recv(1 << 16):
                    if source is not server:
                        requests.extend(re.findall(rb"\b(?:GET|HEAD|PUT|POST|DELETE) /\S* (?=HTTP/1)", data))
                    (self.request if source is server else server).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield store.env_at(relay.server_address[1]), requests
        finally:
            relay.shutdown()
