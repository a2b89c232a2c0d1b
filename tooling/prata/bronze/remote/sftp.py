"""fsspec's SFTP, with the server's key checked as ssh checks it."""

import logging
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import paramiko
from fsspec.implementations.sftp import SFTPFileSystem

from prata.bronze.remote.downloads import SILENCE_SECONDS, TIMEOUT_SECONDS
from prata.bronze.remote.filesystems import reaching
from prata.support.errors import DataError

_KNOWN_HOSTS = ("/etc/ssh/ssh_known_hosts", "~/.ssh/known_hosts")
logging.getLogger("paramiko").addHandler(logging.NullHandler())  # Or it prints a traceback beside each error.


class _RefuseUnknown(paramiko.MissingHostKeyPolicy):  # type: ignore[misc]
    def missing_host_key(self, client: Any, hostname: str, key: Any) -> None:
        raise DataError(
            f"The SFTP server {hostname} is not in ~/.ssh/known_hosts. Check with its owner that its key is"
            f" {key.fingerprint}, then add this line to that file: {hostname} {key.get_name()} {key.get_base64()}"
        )


class CheckedSFTP(SFTPFileSystem):  # type: ignore[misc]
    cachable = False

    def _connect(self) -> None:
        self.client = paramiko.SSHClient()
        weakref.finalize(self, self.client.close)
        _add_known_hosts(self.client.get_host_keys())
        self.client.set_missing_host_key_policy(_RefuseUnknown())
        try:
            self.client.connect(self.host, **{"timeout": TIMEOUT_SECONDS, **self.ssh_kwargs})
        except paramiko.BadHostKeyException as error:
            raise DataError(
                f"The host key of the SFTP server {self.host} is {error.key.fingerprint}, not the one in"
                " ~/.ssh/known_hosts. Ask its owner whether it has changed, and only then correct that file."
            ) from None
        except paramiko.SSHException as error:
            transport = self.client.get_transport()
            # With no password and no key, the link is sound and the error is of no kind of its own.
            is_linked = transport and transport.is_active() and transport.initial_kex_done
            if is_linked or isinstance(error, paramiko.AuthenticationException):
                raise PermissionError("the login failed") from None
            raise
        self.ftp = self.client.open_sftp()
        self.ftp.get_channel().settimeout(SILENCE_SECONDS)

    def ls(self, path: str, detail: bool = False) -> Any:
        """Raises prata's errors, as `glob` takes an OSError in a subfolder for an empty one."""
        with reaching(f"sftp://{path}"):
            # fsspec's `listdir_iter` takes a dropped connection for the end of the folder.
            entries = [self._decode_stat(entry, path) for entry in self.ftp.listdir_attr(path)]
        return entries if detail else sorted(entry["name"] for entry in entries)


def open_sftp(url: str, settings: dict[str, Any]) -> tuple[Any, str]:
    parts = urlsplit(url)
    login = {"username": unquote(parts.username or ""), "password": unquote(parts.password or ""), "port": parts.port}
    given = {name: value for name, value in login.items() if value}
    return CheckedSFTP(parts.hostname, **settings | given), CheckedSFTP._strip_protocol(url)


def _add_known_hosts(keys: Any) -> None:
    """Line by line, as paramiko gives up on a file with a line that it does not know, such as `@cert-authority`."""
    for path in (Path(name).expanduser() for name in _KNOWN_HOSTS):
        for line in path.read_text("utf-8", errors="replace").splitlines() if path.is_file() else ():
            with suppress(paramiko.SSHException, paramiko.hostkeys.InvalidHostKey, ValueError):
                entry = None if line.startswith(("#", "@")) else paramiko.hostkeys.HostKeyEntry.from_line(line)
                for host in entry.hostnames if entry else ():
                    keys.add(host, entry.key.get_name(), entry.key)  # type: ignore[union-attr]
