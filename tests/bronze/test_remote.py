"""fsspec URLs, against servers on 127.0.0.1."""

import functools
import http.server
import os
import threading

import pytest

from prata.contract.model import FileSource
from support.databases import free_port

A = "id,v\n1,a\n"


@pytest.fixture
def s3(monkeypatch, tmp_path):
    import boto3
    from moto.server import ThreadedMotoServer

    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    port = free_port()
    settings = {
        "AWS_ACCESS_KEY_ID": "test-key",
        "AWS_SECRET_ACCESS_KEY": "test-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "AWS_MAX_ATTEMPTS": "1",
        "no_proxy": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    client = boto3.session.Session().client("s3", endpoint_url=settings["AWS_ENDPOINT_URL"])
    client.create_bucket(Bucket="inbox")
    yield lambda key, body: client.put_object(Bucket="inbox", Key=key, Body=body)
    server.stop()


@pytest.mark.slow
def test_files_in_s3_land_once_and_again_when_they_change(bronze, s3, monkeypatch):
    from prata.bronze.remote import RemoteFile

    for key in ("erp/1.csv", "erp/2.csv.part", "other/1.csv"):
        s3(key, A)
    (manifest,) = bronze.configure(source=FileSource("s3://inbox/erp/*")).ingest().landed
    assert manifest.source_file == "s3://inbox/erp/1.csv" and bronze.rows(manifest)[1:] == [["1", "a"]]
    with monkeypatch.context() as patch:
        patch.delattr(RemoteFile, "on_disk")
        assert bronze.configure(source=FileSource("s3://inbox/erp/")).ingest().skipped
    s3("erp/1.csv", "id,v\n1,b\n")
    assert bronze.rows(bronze.ingest().landed[0])[1:] == [["1", "b"]]

    unmatched = bronze.configure(source=FileSource("s3://inbox/nothing/*.csv")).ingest()
    assert unmatched.status == 0 and "no file matches" in unmatched.problems[0].message
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    down = bronze.ingest()
    assert down.status == 3 and "test-secret" not in repr(down)


def test_a_signed_link_lands_without_its_signature(bronze, monkeypatch):
    (bronze.root / "data/1.csv").write_text(A)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=bronze.root / "data")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/1.csv"
        monkeypatch.setenv("TOKEN", "s3cret")
        result = bronze.configure(source=FileSource(url + "?token=${TOKEN}")).ingest()
        server.shutdown()
    assert [manifest.source_file for manifest in result.landed] == [url]
    down = bronze.ingest()
    assert down.status == 3 and "s3cret" not in repr((result, down))
