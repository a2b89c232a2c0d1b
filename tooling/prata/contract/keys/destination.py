"""The keys of an item of `serve_to`, in `prata.yml`."""

import re
from dataclasses import dataclass
from typing import Literal

from prata.contract.keys.declaration import key
from prata.contract.keys.shapes import choice, text
from prata.contract.passwords import VARIABLE, secrets_in
from prata.contract.problems import Place
from prata.support.errors import UsageError
from prata.support.object_storage import parse_storage, url_scheme

POSTGRES_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?://")


@dataclass(frozen=True, kw_only=True)
class DestinationSettings:
    place: Place
    url: str = key(text(filled=True), "a PostgreSQL URL, a folder, or an s3:// or abfs:// URL", required=True)
    format: Literal["delta", "parquet"] | None = key(choice("delta", "parquet"), "delta or parquet")


def check_written(settings: DestinationSettings) -> None:
    """All that can be said without the environment."""
    subject = f"{settings.place}: `url`"
    if any(not VARIABLE.fullmatch(secret) for secret in secrets_in(settings.url)):
        raise UsageError(
            f"{subject} has a secret written in it. Put `${{VAR}}` in its place, set VAR in the environment, and change"
            " the secret."
        )
    if not VARIABLE.search(settings.url):
        check_url(settings.url.strip(), settings.format, subject)


def check_url(url: str, file_format: str | None, subject: str) -> None:
    """Of a URL whose variables are filled in. No message quotes it, as it may hold a password."""
    if not url:
        raise UsageError(f"{subject} is empty. Set it.")
    if POSTGRES_URL.match(url):
        if file_format:
            raise UsageError(f"{subject} is a database, and `format` is for files. Remove it.")
        return
    if not file_format:
        scheme = f" ({scheme})" if (scheme := url_scheme(url)) else ""
        raise UsageError(
            f"{subject} is not a PostgreSQL URL{scheme}. Write postgresql://user:${{PASSWORD}}@host/database; or give"
            " a folder, s3://bucket/folder or abfs://container/folder, with `format: delta` or `format: parquet`."
        )
    if url_scheme(url):
        parse_storage(url, subject)
