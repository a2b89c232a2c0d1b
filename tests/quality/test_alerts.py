import email
import json
import socketserver
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import requests

from prata.engines.connect import open_warehouse
from prata.privacy.observations import forget_observations

FILLED = {"checks": [{"missing_count(email) = 0": {"name": "<!channel> & co"}}]}
NO_EMAIL = "select 1 as id, null::text as email"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status is None:
            return
        if self.server.status == 200:
            self.server.texts.append(body.get("text"))
            self.server.bodies.append(body)
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook(lake, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Receiver)
    server.texts, server.bodies, server.status = [], [], 200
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


@pytest.mark.parametrize("url", ["token-xyz", "nosuch://token-xyz@127.0.0.1"])
def test_a_malformed_webhook_url_is_a_warning(lake, monkeypatch, url):
    monkeypatch.setenv("PRATA_WEBHOOK_URL", url)
    lake.contract(t=FILLED)
    lake.load("t", NO_EMAIL)
    [warning] = lake.scan().warnings
    assert "not an http" in warning
    assert "token-xyz" not in warning


@pytest.mark.parametrize(
    ("url", "keys"),
    [
        ("https://chat.googleapis.com/v1/spaces/AAA/messages?key=k&token=token-xyz", {"text"}),
        (
            "https://a.westus.logic.azure.com:443/workflows/abc/triggers/manual/paths/invoke?sig=token-xyz",
            {"type", "attachments"},
        ),
    ],
)
def test_google_chat_and_teams_get_their_own_form(lake, webhook, monkeypatch, url, keys):
    send = requests.adapters.HTTPAdapter.send

    def to_the_local_server(adapter, request, **_):
        assert "token-xyz" in request.url
        request.url = f"http://127.0.0.1:{webhook.server_port}/"
        return send(adapter, request, timeout=5)

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", to_the_local_server)
    monkeypatch.setenv("PRATA_WEBHOOK_URL", url)
    lake.contract(t=FILLED)
    lake.load("t", NO_EMAIL)
    webhook.status = 302
    [warning] = lake.scan().warnings
    assert "2 alerts wait" in warning and "token-xyz" not in warning
    webhook.status = 200
    assert lake.scan().warnings == ()
    [body] = webhook.bodies
    assert body.keys() == keys
    assert "Alert for Financeiro" in str(body) and "<!channel>" not in str(body)


def test_alerts_are_sent_in_the_owners_language_even_late(lake, webhook):
    lake.write("prata.yml", "language: es\n")
    lake.contract(t=FILLED)
    lake.load()
    lake.load(held="empty_snapshot")
    webhook.status = 500
    lake.scan()
    lake.sql("update control.batches set is_blocking = false")
    webhook.status = 200
    lake.scan()
    held, closed, *resolved = webhook.texts[0].splitlines()
    assert held.endswith("está retenido: llegó vacío y vaciaría toda la tabla (empty_snapshot)")
    assert closed.startswith("Alerta (Financeiro): fin.t: el uso está bloqueado: el lote ")
    assert resolved[0] == "Resuelto (Financeiro): fin.t: el uso vuelve a estar habilitado"
    assert resolved[1].endswith("ya no es una incidencia")
    assert "the gate is open again" in str(lake.sql("select mensaje from meta.avisos"))


def test_an_alert_that_lost_its_details_keeps_to_the_language(lake, webhook):
    lake.write("prata.yml", "language: pt\n")
    lake.contract(t=FILLED)
    lake.load("t", NO_EMAIL)
    webhook.status = 500
    lake.scan()
    with open_warehouse(lake.project) as warehouse:
        forget_observations(warehouse, ["fin.t"])
    webhook.status = 200
    lake.scan()
    assert webhook.texts[0].startswith("Alerta (Financeiro): fin.t: os detalhes foram removidos")


class Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.letters.append(email.message_from_bytes(b"".join(iter(self.rfile.readline, b".\r\n"))))
            self.wfile.write(b"250 ok\r\n")


def test_alerts_go_by_email(lake, monkeypatch):
    lake.contract(t=FILLED)
    lake.load("t", NO_EMAIL)
    with socketserver.TCPServer(("127.0.0.1", 0), Mailbox) as server:
        server.letters = []
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"mailto://127.0.0.1:{server.server_address[1]}?from=prata@example.com&to=team@example.com"
        monkeypatch.setenv("PRATA_WEBHOOK_URL", url)
        assert lake.scan().warnings == ()
    [letter] = server.letters
    assert letter["To"] == "team@example.com"
    assert any(b"Alert for Financeiro" in (part.get_payload(decode=True) or b"") for part in letter.walk())
