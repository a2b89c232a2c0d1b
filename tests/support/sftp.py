"""An SFTP server on 127.0.0.1. It lists no folder named `locked`, and drops the link on the request `drops`."""

import socketserver
import threading
from contextlib import contextmanager

import paramiko

from support.databases import PASSWORD


class _Login(paramiko.ServerInterface):
    def __init__(self, server, transport):
        self.server, self.transport = server, transport

    def check_auth_password(self, username, password):
        self.server.passwords.append(password)
        return paramiko.AUTH_SUCCESSFUL if (username, password) == ("erp", PASSWORD) else paramiko.AUTH_FAILED

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED


class _Files(paramiko.SFTPServerInterface):
    def __init__(self, login):
        self.server, self.transport = login.server, login.transport

    def _path(self, path, request=""):
        if self.server.drops == request:
            self.transport.close()
        return self.server.root / path.lstrip("/")

    def stat(self, path):
        found = self._path(path)
        return paramiko.SFTPAttributes.from_stat(found.stat()) if found.exists() else paramiko.SFTP_NO_SUCH_FILE

    def list_folder(self, path):
        if path.endswith("locked"):
            return paramiko.SFTP_PERMISSION_DENIED
        return [
            paramiko.SFTPAttributes.from_stat(item.stat(), item.name) for item in self._path(path, "list").iterdir()
        ]

    def open(self, path, flags, attr):
        handle = paramiko.SFTPHandle()
        handle.read = lambda offset, length: self._path(path, "read").read_bytes()[offset : offset + length]
        return handle


class _Server(socketserver.TCPServer):
    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), None)
        self.root, self.port, self.key = root, self.server_address[1], paramiko.ECDSAKey.generate()
        self.passwords, self.transports, self.drops = [], [], None

    def known_as(self, key):
        return f"[127.0.0.1]:{self.port} {key.get_name()} {key.get_base64()}\n"

    def process_request(self, request, client_address):
        transport = paramiko.Transport(request)
        self.transports.append(transport)
        transport.add_server_key(self.key)
        transport.set_subsystem_handler("sftp", paramiko.SFTPServer, _Files)
        transport.start_server(threading.Event(), _Login(self, transport))


@contextmanager
def serving(root):
    with _Server(root) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
            for transport in server.transports:
                transport.close()
