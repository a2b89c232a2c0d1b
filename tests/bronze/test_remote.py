"""S3 and SFTP, against servers on 127.0.0.1."""

import os

import pytest

from prata.contract.model import FileSource
from support.databases import PASSWORD, free_port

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
    from prata.bronze.remote.filesystems import RemoteFile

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
    for path in ("inbx/erp/*.csv", "inbx/1.csv", "inbx/*.csv", "inbx", "in box/1.csv"):
        mistyped = bronze.configure(source=FileSource(f"s3://{path}")).ingest()
        assert mistyped.status == 1 and "bucket" in mistyped.problems[0].message, path
    bronze.configure(source=FileSource("s3://inbox/erp/*"))
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    down = bronze.ingest()
    assert down.status == 3 and "test-secret" not in repr(down)


@pytest.fixture
def sftp(bronze, tmp_path, monkeypatch):
    from support.sftp import serving

    (tmp_path / ".ssh").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    monkeypatch.setenv("SFTP_PASSWORD", PASSWORD)
    (bronze.root / "data/1.csv").write_text(A)
    with serving(bronze.root) as server:
        server.url = f"sftp://erp:${{SFTP_PASSWORD}}@127.0.0.1:{server.port}"
        server.known_hosts = tmp_path / ".ssh/known_hosts"
        server.known_hosts.write_text("@cert-authority *.example ssh-rsa AAAA\n" + server.known_as(server.key))
        bronze.configure(source=FileSource(server.url + "/data/**/*.csv"))
        yield server


def test_an_sftp_server_gets_no_password_until_its_key_is_known(bronze, sftp):
    import paramiko

    sftp.known_hosts.write_text(sftp.known_as(paramiko.ECDSAKey.generate()))
    wrong = bronze.ingest()
    assert wrong.status == 1 and "host key" in wrong.problems[0].message
    sftp.known_hosts.unlink()
    unknown = bronze.ingest()
    assert unknown.status == 1 and not sftp.passwords
    sftp.known_hosts.write_text(unknown.problems[0].message.rpartition(": ")[2])
    (manifest,) = bronze.ingest().landed
    assert manifest.source_file == "sftp:///data/1.csv" and bronze.rows(manifest)[1:] == [["1", "a"]]
    assert not bronze.ingest().landed


def test_what_sftp_refuses_needs_a_person_and_what_it_drops_a_retry(bronze, sftp, monkeypatch):
    for fault in ("read", "list"):
        sftp.drops = fault
        cut = bronze.ingest()
        assert cut.status == 3 and not cut.landed, fault
    sftp.drops = None
    (bronze.root / "data/locked").mkdir()
    assert bronze.ingest().status == 1
    for password in ("s3cr/wrong", ""):
        monkeypatch.setenv("SFTP_PASSWORD", password)
        refused = bronze.ingest()
        assert refused.status == 1 and "login" in refused.problems[0].message and "s3cr" not in repr(refused)
    assert bronze.configure(source=FileSource(f"sftp://erp@127.0.0.1:{free_port()}/1.csv")).ingest().status == 3
