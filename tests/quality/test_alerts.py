import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

FILLED = {"checks": [{"missing_count(email) = 0": {"name": "<!channel> & co"}}]}
NO_EMAIL = "select 1 as id, null::text as email"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status is None:
            return
        if self.server.status == 200:
            self.server.texts.append(body["text"])
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook(lake, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Receiver)
    server.texts, server.status = [], 200
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("PRATA_WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/token-xyz")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def changes(lake):
    return [(alert.tipo, alert.estado) for alert in lake.scan().alerts]


def test_alerts_fire_on_a_change_of_state_only(lake):
    lake.contract(t=FILLED)
    lake.load()
    assert changes(lake) == []
    lake.load("t", NO_EMAIL)
    assert changes(lake) == [("control", "abierto"), ("puerta", "abierto")]
    lake.load("t", NO_EMAIL)
    assert changes(lake) == []
    lake.load()
    assert changes(lake) == [("control", "resuelto"), ("puerta", "resuelto")]
    lake.load(held="empty_snapshot")
    assert changes(lake) == [("lote", "abierto"), ("puerta", "abierto")]
    assert changes(lake) == []
    lake.sql("update control.batches set is_blocking = false")
    assert sorted(changes(lake)) == [("lote", "resuelto"), ("puerta", "resuelto")]
    assert lake.sql("select distinct responsable, por_enviar from meta.avisos") == [("Financeiro", False)]


@pytest.mark.parametrize("trouble", [500, 302, None])
def test_a_webhook_that_is_down_gets_the_alert_next_time_and_once(lake, webhook, trouble):
    lake.contract(t=FILLED)
    lake.load("t", NO_EMAIL)
    webhook.status = trouble
    [warning] = lake.scan().warnings
    assert "2 alerts wait" in warning
    assert "token-xyz" not in warning + lake.all_of_meta()
    webhook.status = 200
    assert lake.scan().warnings == lake.scan().warnings == ()
    [text] = webhook.texts
    assert text.startswith("Alert for Financeiro: fin.t: &lt;!channel&gt; &amp; co: fail (value 1)\n")
    assert lake.sql("select count(enviado_en) from meta.avisos") == [(2,)]


def test_a_malformed_webhook_url_is_a_warning(lake, monkeypatch):
    monkeypatch.setenv("PRATA_WEBHOOK_URL", "token-xyz")
    lake.contract(t=FILLED)
    lake.load("t", NO_EMAIL)
    [warning] = lake.scan().warnings
    assert "not an http" in warning
    assert "token-xyz" not in warning
