"""A stand-in for the model hub, on the loopback address."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from daftgan_core.downloads.published import FOR_FILLING


class Hub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Answer)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.pins = pytest.MonkeyPatch()
        self.repositories, self.requests, self.tokens = {}, [], []
        self.redirects, self.listing = {}, None
        self.spoil = lambda data: data
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def repositories(self):
        return self._repositories

    @repositories.setter
    def repositories(self, repositories):
        """A small file that stands in for a published model is given that model's pin."""
        self._repositories = repositories
        for model in FOR_FILLING:
            if model.sha256 and (data := repositories.get(model.repository, {}).get(model.file)):
                self.pins.setitem(vars(model), "size", len(data))
                self.pins.setitem(vars(model), "sha256", hashlib.sha256(data).hexdigest())

    def __exit__(self, *_):
        self.pins.undo()
        self.shutdown()
        self.server_close()


class Answer(BaseHTTPRequestHandler):
    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.requests.append((self.path, start))
        self.server.tokens.append(self.headers.get("Authorization"))
        if self.path in self.server.redirects:
            return self.reply(307, b"", Location=self.server.redirects[self.path])
        if self.server.listing is not None and self.path.startswith("/api/"):
            return self.reply(200, self.server.listing)
        for name, files in self.server.repositories.items():
            if self.path.startswith(f"/api/models/{name}/tree/main"):
                return self.reply(200, json.dumps([entry(*file) for file in files.items()]).encode())
            if data := files.get(self.path.removeprefix(f"/{name}/resolve/main/")):
                return self.reply(206 if start else 200, self.server.spoil(data)[start:])
        self.send_error(404)

    def reply(self, status, data, **headers):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def entry(path, data):
    large = {"lfs": {"oid": hashlib.sha256(data).hexdigest()}} if not path.endswith((".json", ".txt")) else {}
    return {"type": "file", "path": path, "size": len(data), **large}
