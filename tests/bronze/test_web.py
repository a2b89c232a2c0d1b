"""HTTP, against a server on 127.0.0.1."""

import base64
import http.server
import os
import threading

import pytest

from prata.contract.model import FileSource
from support.databases import PASSWORD, free_port

A = b"id,v\n1,a\n2,b\n"


class Handler(http.server.SimpleHTTPRequestHandler):
    """Gives the server's `answers` in turn, each a status, headers and a body, and then the project's files."""

    def do_GET(self):
        self.server.asked.append((self.path, self.headers["Authorization"]))
        if not self.server.answers:
            self.directory = self.server.root
            return super().do_GET()
        status, headers, body = self.server.answers.pop(0)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(body)

    do_CONNECT = do_GET

    def log_message(self, *_):
        pass


def whole(body=A, **headers):
    return 200, {"Content-Length": len(body), **headers}, body


@pytest.fixture
def web(bronze, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.root, server.answers, server.asked = bronze.root, [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        bronze.configure(source=FileSource(server.url + "/1.csv"))
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("answer", "status"), [(401, 1), (403, 1), (400, 1), (206, 1), (404, 0), (202, 3), (429, 3), (500, 3), (503, 3)]
)
def test_an_answer_that_is_not_the_file_lands_nothing(bronze, web, answer, status):
    web.answers = [(answer, {"Content-Length": len(A)}, A)]
    result = bronze.ingest()
    assert result.status == status and f"HTTP {answer}" in result.problems[0].message and not result.landed


def test_a_report_made_on_request_lands_once_with_one_request(bronze, web):
    big = b"id,v\n" + (b"1," + b"a" * 1000 + b"\n") * 20000
    web.answers = [whole(big, ETag='"1"'), whole(big, ETag='"2"')]
    assert bronze.ingest().landed[0].record_count == 20000 and len(web.asked) == 1
    again = bronze.ingest()
    assert not again.landed and not again.problems


def test_the_body_of_an_unchanged_file_is_not_read(bronze, web):
    web.answers = [whole(ETag='"1"'), (200, {"Content-Length": len(A), "ETag": '"1"'}, b"")]
    assert bronze.ingest().landed
    assert not bronze.ingest().problems


@pytest.mark.parametrize(
    "answers",
    [
        [(200, {"Content-Length": len(A)}, A[:9])],
        [(200, {"Transfer-Encoding": "chunked"}, b"9\r\n" + A[:9] + b"\r\n")],
        [(200, {}, A[:9]), (200, {}, A)],
    ],
)
def test_a_cut_download_never_lands(bronze, web, answers):
    web.answers = [*answers, (200, {}, A), (200, {}, A)]
    cut = bronze.ingest()
    assert cut.status == 3 and "cut off" in cut.problems[0].message and not cut.landed
    assert bronze.ingest().landed[0].record_count == 2


def test_a_url_is_sent_as_written_and_named_without_its_secrets(bronze, web, monkeypatch):
    monkeypatch.setenv("PASSWORD", PASSWORD)
    path = "/a%2Fb%7E c.csv?sig=s3cr%2F%3D"
    web.answers = [whole(), (403, {}, b"")]
    bronze.configure(source=FileSource(web.url.replace("//", "//erp:${PASSWORD}@") + path))
    results = [bronze.ingest(), bronze.ingest()]
    assert results[0].landed[0].source_file == web.url + "/a%2Fb%7E c.csv"
    assert web.asked[0] == (path.replace(" ", "%20"), "Basic " + base64.b64encode(f"erp:{PASSWORD}".encode()).decode())
    for url in (f"http://erp:s3cr@127.0.0.1:{free_port()}{path}", "http://erp:s3cr/t@127.0.0.1/1.csv"):
        results.append(bronze.configure(source=FileSource(url)).ingest())
    assert [result.status for result in results] == [0, 1, 3, 2] and "s3cr" not in repr(results)


def test_a_proxy_is_used(bronze, web, monkeypatch):
    monkeypatch.setenv("http_proxy", web.url)
    monkeypatch.setenv("https_proxy", web.url)
    behind = f"127.0.0.1:{free_port()}/1.csv"
    web.answers = [whole(), (407, {}, b"")]
    assert bronze.configure(source=FileSource(f"http://{behind}")).ingest().landed
    assert web.asked == [(f"http://{behind}", None)]
    refused = bronze.configure(source=FileSource(f"https://{behind}")).ingest()
    assert refused.status == 1 and "407" in refused.problems[0].message


@pytest.mark.parametrize(
    ("pattern", "names"),
    [("*.csv", ["a%20b.csv"]), ("*/*.csv", ["x/2.csv"]), ("**/*.csv", ["a%20b.csv", "x/2.csv"]), ("no/*", [])],
)
def test_a_pattern_follows_the_links_of_index_pages(bronze, web, pattern, names):
    (bronze.root / "data/x").mkdir()
    for name in ("a b.csv", "x/2.csv", "c.txt"):
        (bronze.root / "data" / name).write_text(f"id,v\n1,{name}\n")
    result = bronze.configure(source=FileSource(f"{web.url}/data/{pattern}")).ingest()
    assert [manifest.source_file for manifest in result.landed] == [f"{web.url}/data/{name}" for name in names]
    assert result.status == 0
