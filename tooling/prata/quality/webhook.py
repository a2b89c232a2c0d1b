"""Sends alerts: as the JSON that Slack's incoming webhooks take, or through Apprise to what takes another form."""

import functools
import html
import json
import logging
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from prata.engines.base import Warehouse
from prata.support import clock
from prata.support.errors import UsageError
from prata.support.language import Language, joined, phrase
from prata.support.plurals import counted
from prata.wording.checks import WITHDRAWN

WEBHOOK_VARIABLE = "PRATA_WEBHOOK_URL"
_TIMEOUT_SECONDS = 5
_ALERTS_IN_A_POST = 20
_LONGEST_ALERT = 1500  # Slack cuts a message at 40,000 characters.
# Google Chat, Teams (Workflows) and Discord, whose addresses take Slack's form only if they end in /slack.
_OTHER_FORMS = re.compile(
    r"https?://(chat\.googleapis\.com/|[^/]*\.(logic\.azure|powerplatform|appsplatform)\.|discord(app)?\.com/(?!.*/slack))",
    re.IGNORECASE,
)

Sender = Callable[[str], str | None]
"""Returns why the text did not arrive."""


def webhook_url() -> str | None:
    return os.environ.get(WEBHOOK_VARIABLE, "").strip() or None


def send_alerts(warehouse: Warehouse, language: Language) -> str | None:
    """Sends those that wait, oldest first. If that fails it says why, without the URL, which is a secret."""
    url = webhook_url()
    if url is None:
        return None
    try:
        send = _sender(url, language.say(phrase("prata alerts")))
    except UsageError as error:
        return f"{WEBHOOK_VARIABLE}: {error} Alerts wait until it is mended."
    waiting = warehouse.query("select * from meta.avisos where por_enviar order by numero").dicts()
    for start in range(0, len(waiting), _ALERTS_IN_A_POST):
        alerts = waiting[start : start + _ALERTS_IN_A_POST]
        if cause := send("\n".join(language.say(_line(alert, language)) for alert in alerts)):
            left = counted(len(waiting) - start, "alert waits", "alerts wait")
            return f"{WEBHOOK_VARIABLE}: {cause}. {left} for the next scan."
        warehouse.query(
            "update meta.avisos set por_enviar = false, enviado_en = ? where por_enviar and numero <= ?",
            [clock.now(), alerts[-1]["numero"]],
        )
    return None


def _line(alert: Mapping[str, Any], language: Language) -> str:
    owner = alert["responsable"] or phrase("no owner")
    message = (alert["traduccion"] or alert["mensaje"])[:_LONGEST_ALERT]
    if language.code != "en" and re.search(": the details (are|were) withdrawn", message):
        message = joined(": ", filter(None, [alert["activo"], WITHDRAWN]))
    if alert["estado"] == "abierto":
        return phrase("Alert for {owner}: {message}", owner=owner, message=message)
    return phrase("Resolved for {owner}: {message}", owner=owner, message=message)


def _sender(url: str, title: str) -> Sender:
    if re.match("https?://", url, re.IGNORECASE) and not _OTHER_FORMS.match(url):
        return functools.partial(_post, url)
    import apprise

    logging.getLogger("apprise").propagate = False  # Its log quotes the URL.
    # A redirect would turn the POST into a GET, and the alert would be lost.
    asset = apprise.AppriseAsset(app_id="prata", app_desc="prata", image_url_mask="", http_redirects=False)
    service = apprise.Apprise.instantiate(url, asset=asset)
    if service is None:
        raise UsageError(
            "it is not an http or https webhook's whole address, nor a URL that Apprise knows, such as"
            " mailtos://user:password@example.com?to=team@example.com."
        )
    service.overflow_mode = apprise.OverflowMode.SPLIT
    notifier = apprise.Apprise(service, asset=asset)

    def notify(text: str) -> str | None:
        # A zero-width space keeps `@everyone` and `<users/all>`, which may be a file's name, from calling anyone.
        text = re.sub(r"(?<=@)(?=everyone|here)|(?<=<)(?=[@!/\w])", "\u200b", text)
        arrived = notifier.notify(text, title=title, body_format=apprise.NotifyFormat.TEXT)
        return None if arrived else f"{service.service_name} could not be reached, or refused the message"

    return notify


def _post(url: str, text: str) -> str | None:
    import requests

    # The three escapes keep `<!channel>` and links as text.
    body = json.dumps({"text": html.escape(text, quote=False), "mrkdwn": False})
    headers = {"Content-Type": "application/json"}
    try:
        answer = requests.post(url, data=body, headers=headers, timeout=_TIMEOUT_SECONDS, allow_redirects=False)
    except ValueError:
        return "it is not an http or https URL"
    except requests.RequestException as error:
        return f"the webhook could not be reached ({type(error).__name__})"
    return None if 200 <= answer.status_code < 300 else f"the webhook answered {answer.status_code}"
