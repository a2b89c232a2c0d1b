"""S3 and Azure: a URL and the environment become a file system. Credentials come from the environment alone."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from prata.support.errors import DataError, PrataError, RetryableError, UsageError

_SCHEME = re.compile(r"\s*([A-Za-z][A-Za-z0-9+.-]+):[/:]")  # One letter is a drive.
SCHEMES = {"s3": "s3", "s3a": "s3", "az": "azure", "abfs": "azure", "abfss": "azure"}
_PLAIN = re.compile(
    r"\w+://(?P<bucket>[\w.-]+)(?:@(?P<account>[a-z0-9]+)\.(?:dfs|blob)\.core\.windows\.net)?(?P<prefix>/[^?#*\[]*)?"
)
_CREDENTIALS = {
    "s3": "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE",
    "azure": "AZURE_STORAGE_CONNECTION_STRING, or AZURE_STORAGE_ACCOUNT_NAME with a key, a SAS token or an identity",
}
_CONNECT_SECONDS = 10
_OPENED: dict[object, Any] = {}


class StorageDown(RetryableError):
    """The store does not answer."""


class StorageRefused(DataError):
    """The store answers, and will not do it."""


@dataclass(frozen=True)
class Storage:
    url: str
    """With no secret in it, and no slash at its end."""
    kind: str
    """`s3` or `azure`, which is also the extra that it needs."""
    bucket: str
    prefix: str
    account: str | None = None

    @property
    def path(self) -> str:
        """As the file system takes it."""
        return f"{self.bucket}/{self.prefix}".rstrip("/")

    @property
    def filesystem(self) -> Any:
        """An fsspec one. It keeps no listing, as other runners write too. Use it under `reaching`."""
        key = (self.kind, self.account, client_settings())
        if key not in _OPENED:
            _OPENED[key] = self._open()
        return _OPENED[key]

    def _open(self) -> Any:
        options = {"skip_instance_cache": True, "use_listings_cache": False}
        try:
            if self.kind == "s3":
                from s3fs import S3FileSystem

                filesystem = S3FileSystem(config_kwargs={"connect_timeout": _CONNECT_SECONDS}, **options)
                filesystem.retries = 1  # botocore retries by itself, as AWS_MAX_ATTEMPTS says.
                return filesystem
            from adlfs import AzureBlobFileSystem
        except ImportError:
            raise UsageError(f"{self.url} needs the extra `{self.kind}`: pip install 'prata[{self.kind}]'.") from None
        account = self.account or os.environ.get("AZURE_STORAGE_ACCOUNT_NAME")
        try:
            if account or os.environ.get("AZURE_STORAGE_CONNECTION_STRING"):
                filesystem = AzureBlobFileSystem(account, anon=False, connection_timeout=_CONNECT_SECONDS, **options)
                if self.account not in (None, filesystem.service_client.account_name):
                    raise UsageError(f"{self.url}: AZURE_STORAGE_CONNECTION_STRING is another account's. Correct one.")
                # adlfs has no setting for this. By default, a store that is down costs a minute for each request.
                retries = filesystem.service_client._config.retry_policy
                retries.initial_backoff, retries.increment_base, retries.random_jitter_range = 0, 1, 1
                return filesystem
        except ValueError:  # Its words may hold the key.
            pass
        raise UsageError(f"{self.url}: no usable Azure account is given. Set {_CREDENTIALS['azure']}.")

    def object_store_options(self) -> dict[str, str]:
        """For libraries built on Rust's object_store, such as deltalake, which read the other variables themselves."""
        if self.kind == "s3":
            endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
            options = {"aws_endpoint_url": endpoint, "aws_conditional_put": "etag"}
        else:
            pairs = (item.partition("=") for item in os.environ.get("AZURE_STORAGE_CONNECTION_STRING", "").split(";"))
            given = {name.strip().lower(): value for name, _, value in pairs}
            endpoint = given.get("blobendpoint")
            options = {
                "azure_storage_account_name": given.get("accountname") or self.account,
                "azure_storage_account_key": given.get("accountkey"),
                "azure_storage_sas_token": given.get("sharedaccesssignature"),
                "azure_storage_endpoint": endpoint,
            }
        options["allow_http"] = "true" if (endpoint or "").startswith("http://") else None
        return {name: value for name, value in options.items() if value}

    @contextmanager
    def reaching(self) -> Iterator[None]:
        """Turns the clients' errors into ours, less their words, which may hold a signed address.

        FileNotFoundError and FileExistsError pass, unless it is the bucket that is missing.
        """
        try:
            yield
        except PrataError:
            raise
        except Exception as error:
            status, code = _answer(error)
            if code in ("NoSuchBucket", "ContainerNotFound"):
                noun = "bucket" if self.kind == "s3" else "container"
                raise StorageRefused(
                    f"{self.url}: there is no {noun} `{self.bucket}`. Make it, or correct the URL or the endpoint."
                ) from None
            if isinstance(error, FileNotFoundError | FileExistsError):
                raise
            cause = code or type(error).__name__
            if status in (401, 403) or re.search("Permission|Credential|Authentication|ProfileNotFound", cause):
                raise StorageRefused(
                    f"{self.url}: access is refused ({cause}). Check {_CREDENTIALS[self.kind]}, and their rights."
                ) from None
            if (status in (301, 400, 405, 501) and code != "RequestTimeout") or isinstance(error, ValueError):
                raise StorageRefused(
                    f"{self.url}: the request is refused ({cause}). Check the URL, the endpoint and the region."
                ) from None
            raise StorageDown(f"{self.url} is out of reach ({cause}). Check the endpoint, and run again.") from None


def client_settings() -> frozenset[tuple[str, str]]:
    """The variables that a client is made from. One that is kept must go when they change."""
    return frozenset((name, os.environ[name]) for name in os.environ if name.startswith(("AWS_", "AZURE_")))


def url_scheme(text: str) -> str | None:
    """None for a folder."""
    return found[1] if (found := _SCHEME.match(text)) else None


def parse_storage(url: str, subject: str) -> Storage:
    """Asks nothing of the store. An error begins with `subject` and shows only the scheme: the rest may be secret."""
    scheme = url_scheme(url) or ""
    if scheme not in SCHEMES:
        raise UsageError(
            f"{subject} is a URL ({scheme}) of a kind that prata does not know."
            " Give a folder, s3://bucket/folder or abfs://container/folder."
        )
    kind, url = SCHEMES[scheme], url.rstrip("/")
    found = _PLAIN.fullmatch(url)
    steps = (found["prefix"] or "").split("/")[1:] if found else []
    if not found or (found["account"] and kind == "s3") or {"", ".", ".."} & set(steps):
        raise UsageError(
            f"{subject} is a URL ({scheme}), but not a plain one. Write {scheme}://bucket/folder, with no login,"
            f" parameters or wildcards; credentials go in the environment: {_CREDENTIALS[kind]}."
        )
    return Storage(url, kind, found["bucket"], "/".join(steps), found["account"])


def http_status(error: BaseException) -> int | None:
    return _answer(error)[0]


def _answer(error: BaseException | None) -> tuple[int | None, str | None]:
    """The HTTP status and the service's code, from botocore's error or Azure's, which fsspec's may wrap."""
    while error:
        if isinstance(answer := getattr(error, "response", None), dict):
            return answer.get("ResponseMetadata", {}).get("HTTPStatusCode"), answer.get("Error", {}).get("Code")
        if status := getattr(error, "status_code", None):
            code = getattr(error, "error_code", None)
            return status, getattr(code, "value", code)
        error = error.__cause__ or error.__context__
    return None, None
