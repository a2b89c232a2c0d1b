"""Posts alerts as the JSON that Slack's incoming webhooks take."""

import html
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from prata.engines.base import Warehouse
from prata.support import clock
from prata.support.plurals import counted

WEBHOOK_VARIABLE = "PRATA_WEBHOOK_URL"
_TIMEOUT_SECONDS = 5
_ALERTS_IN_A_POST = 20
_LONGEST_ALERT = 1500  # Slack cuts a message at 40,000 characters.


def webhook_url() -> str | None:
    return os.environ.get(WEBHOOK_VARIABLE, "").strip() or None


def send_alerts(warehouse: Warehouse) -> str | None:
    """Sends those that wait, oldest first. If that fails it says why, without the URL, which is a secret."""
    url = webhook_url()
    if url is None:
        return None
    waiting = warehouse.query("select * from meta.avisos where por_enviar order by numero").dicts()
    for start in range(0, len(waiting), _ALERTS_IN_A_POST):
        alerts = waiting[start : start + _ALERTS_IN_A_POST]
        if cause := _post(url, alerts):
            left = counted(len(waiting) - start, "alert waits", "alerts wait")
            return f"{WEBHOOK_VARIABLE}: {cause}. {left} for the next scan."
        warehouse.query(
            "update meta.avisos set por_enviar = false, enviado_en = ? where por_enviar and numero <= ?",
            [clock.now(), alerts[-1]["numero"]],
        )
    return None


def _line(alert: Mapping[str, Any]) -> str:
    mark = "Alert" if alert["estado"] == "abierto" else "Resolved"
    text = f"{mark} for {alert['responsable'] or 'no owner'}: {alert['mensaje'][:_LONGEST_ALERT]}"
    return html.escape(text, quote=False)  # The three escapes that keep `<!channel>` and links as text.


def _post(url: str, alerts: Sequence[Mapping[str, Any]]) -> str | None:
    import requests

    body = json.dumps({"text": "\n".join(map(_line, alerts)), "mrkdwn": False})
    headers = {"Content-Type": "application/json"}
    try:
        # A redirect would turn the POST into a GET, and the alert would be lost.
        answer = requests.post(url, data=body, headers=headers, timeout=_TIMEOUT_SECONDS, allow_redirects=False)
    except ValueError:
        return "it is not an http or https URL"
    except requests.RequestException as error:
        return f"the webhook could not be reached ({type(error).__name__})"
    return None if 200 <= answer.status_code < 300 else f"the webhook answered {answer.status_code}"
