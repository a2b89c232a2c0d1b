"""Files behind an HTTP URL, each read with one streamed GET."""

import http.client
import re
import ssl
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from fnmatch import fnmatchcase
from functools import cached_property
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import quote, unquote, unquote_to_bytes, urljoin, urlsplit

import requests

from prata.bronze.limits import MIB
from prata.bronze.locations import is_passed_over
from prata.bronze.remote.downloads import (
    SILENCE_SECONDS,
    TIMEOUT_SECONDS,
    cut_off,
    downloaded,
    nanoseconds,
    out_of_reach,
)
from prata.bronze.remote.names import url_name
from prata.contract.model import Entity
from prata.support.errors import DataError, ExitStatus, PrataError, UsageError

_WHOLE = (200, 203, 204)
_PASSING = (202, 408, 423, 425, 429)
_MAX_DEPTH = 20


class _Absent(PrataError):
    status = ExitStatus.DONE


class _Client:
    def __init__(self, url: str, entity: Entity) -> None:
        self._entity, self._session = entity, requests.Session()
        self._session.headers["Accept-Encoding"] = "identity"
        parts = urlsplit(url)
        if parts.username:
            self._session.auth = (unquote_to_bytes(parts.username), unquote_to_bytes(parts.password or ""))  # type: ignore[assignment]
        self.unread: dict[str, requests.Response] = {}
        """The last answer whose headers alone were read. Its body is the download, should one be needed."""
        weakref.finalize(self, _close, self.unread)

    def get(self, url: str) -> requests.Response:
        _close(self.unread)
        name = url_name(url)
        try:
            request = self._session.prepare_request(requests.Request("GET", url))
            # A signature covers the escapes as they are written, and requests would undo some.
            given, prepared = urlsplit(url), urlsplit(request.url or "")
            path, query = (quote(part, safe="%/?:@!$&'()*+,;=") for part in (given.path, given.query))
            request.url = prepared._replace(netloc=prepared.netloc.rpartition("@")[2], path=path, query=query).geturl()
            settings = self._session.merge_environment_settings(request.url, {}, True, None, None)
            response = self._session.send(request, timeout=(TIMEOUT_SECONDS, SILENCE_SECONDS), **settings)
        except Exception as error:
            raise _failure(name, error) from None
        status = response.status_code
        if status in _WHOLE:
            return response
        response.close()
        if status == 404:
            raise _Absent(f"{self._entity.place}: no file matches `{name}` for {self._entity.id} (HTTP 404).")
        raise _bad_status(name, status)


def _close(responses: dict[str, requests.Response]) -> None:
    while responses:
        responses.popitem()[1].close()


class WebFile:
    """Whatever goes wrong is raised by `on_disk`."""

    def __init__(self, url: str, client: _Client, scratch: Path) -> None:
        self.name, self._url, self._client, self._scratch = url_name(url), url, client, scratch
        self._failure: PrataError | None = None

    @cached_property
    def _headers(self) -> Mapping[str, str]:
        try:
            response = self._client.get(self._url)
        except PrataError as error:
            self._failure = error
            return {}
        self._client.unread[self._url] = response
        return response.headers

    def stamp(self) -> str:
        """One answer is of one version, so it is not asked for again: a report made on request differs each time."""
        return ":".join(self._headers.get(key, "") for key in ("Content-Length", "ETag", "Last-Modified"))

    listed_stamp = stamp

    def modified(self) -> int | None:
        return nanoseconds(_time(self._headers.get("Last-Modified")))

    def is_settled(self) -> bool:
        """Servers count in seconds, and many make the ETag of that time and the size."""
        if "?" in self._url:  # The name leaves out the query, which may choose another file.
            return False
        modified, now = _time(self._headers.get("Last-Modified")), _time(self._headers.get("Date"))
        if modified and now:
            return now - modified > timedelta(seconds=1)
        return self._headers.get("ETag", "").startswith('"')

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        if not self._headers and self._failure:
            raise self._failure
        response = self._client.unread.pop(self._url, None) or self._client.get(self._url)
        with response, downloaded(_blocks(self.name, response), self._scratch) as copy:
            if not response.raw.chunked and response.raw.length_remaining is None:
                self._check_end(copy)
            yield copy

    def _check_end(self, copy: Path) -> None:
        """With no length and no chunks, a cut looks like the end. It was one if a second answer goes on from there."""
        with suppress(DataError, _Absent), self._client.get(self._url) as again, copy.open("rb") as first:
            for block in _blocks(self.name, again):
                if (known := first.read(len(block))) != block:
                    if block.startswith(known):
                        raise cut_off(self.name)
                    return


def web_files(url: str, entity: Entity, scratch: Path) -> list[WebFile]:
    try:
        parts = urlsplit(url)
        is_valid = bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise UsageError(f"{entity.place}: `path` is not of the form https://user:password@host:443/file. Correct it.")
    client = _Client(url, entity)
    if "*" not in parts.path:
        return [WebFile(url, client, scratch)]
    folder = parts.path.partition("*")[0].rpartition("/")[0] + "/"
    top = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{folder}"
    query = f"?{parts.query}" if parts.query else ""
    found = set(_matches(client, top, parts.path.removeprefix(folder).split("/"), query, _MAX_DEPTH))
    return [WebFile(item + query, client, scratch) for item in sorted(found) if not is_passed_over(item)]


class _Links(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.links: list[str] = []
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (link := dict(attrs).get("href")):
            self.links.append(link)


def _matches(client: _Client, folder: str, pattern: list[str], query: str, depth: int) -> Iterator[str]:
    """Follows the links of index pages."""
    try:
        with client.get(folder + query) as response:
            page = _Links(b"".join(_blocks(url_name(folder), response)).decode(errors="replace"))
    except _Absent:
        return
    links = (urljoin(folder, link) for link in page.links)
    inside = {re.split("[?#]", link)[0].removeprefix(folder) for link in links if link.startswith(folder)}
    is_deep = pattern[0] == "**"
    first, *rest = (pattern[1:] or ["*"]) if is_deep else pattern
    for entry in sorted(inside):
        base, slash, below = entry.partition("/")
        is_match = bool(base) and (fnmatchcase(base, first) or fnmatchcase(unquote(base), first))
        if not slash and is_match and not rest:
            yield folder + base
        elif slash and not below and depth:
            for remaining in ([pattern] if is_deep else []) + ([rest] if is_match and rest else []):
                yield from _matches(client, folder + entry, remaining, query, depth - 1)


def _blocks(name: str, response: requests.Response) -> Iterator[bytes]:
    response.raw.enforce_content_length = True
    try:
        yield from response.iter_content(MIB)
    except Exception:
        raise cut_off(name) from None


def _time(header: str | None) -> datetime | None:
    with suppress(ValueError, OverflowError):
        time = parsedate_to_datetime(header or "")
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return None


def _bad_status(name: str, status: int) -> PrataError:
    answer = f"HTTP {status} {http.client.responses.get(status, '')}".strip()
    if status in _PASSING or status >= 500:
        return out_of_reach(name, answer)
    what = {401: "the credentials", 403: "the credentials", 407: "the proxy's credentials"}.get(status, "`path`")
    return DataError(f"{name}: the download is refused ({answer}). Check {what}.")


def _failure(name: str, error: BaseException) -> PrataError:
    """By the first cause alone, as the messages of requests hold the URL's query."""
    cause = error
    while earlier := cause.__cause__ or cause.__context__:
        cause = earlier
    if isinstance(cause, ssl.SSLCertVerificationError):
        fix = "If its authority is your own, name its file in REQUESTS_CA_BUNDLE"
        return DataError(f"{name}: the server's certificate is not trusted ({cause.verify_message}). {fix}.")
    if tunnel := re.match(r"Tunnel connection failed: (\d+)", str(cause)):  # http.client gives the status no other way.
        return _bad_status(name, int(tunnel[1]))
    if isinstance(error, requests.ConnectionError | requests.Timeout | requests.exceptions.ChunkedEncodingError):
        return out_of_reach(name, getattr(cause, "strerror", None) or type(cause).__name__)
    fix = "Check `path`, and the variables for proxies and certificates"
    return DataError(f"{name} cannot be asked for ({type(error).__name__}). {fix}.")
