"""A stand-in for the model hub, on the loopback address."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


class Hub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Answer)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.requests = {}, []
        self.spoil = lambda data: data
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Answer(BaseHTTPRequestHandler):
    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.requests.append((self.path, start))
        for name, files in self.server.repositories.items():
            if self.path.startswith(f"/api/models/{name}/tree/main"):
                return self.reply(200, json.dumps([entry(*file) for file in files.items()]).encode())
            if data := files.get(self.path.removeprefix(f"/{name}/resolve/main/")):
                return self.reply(206 if start else 200, self.server.spoil(data)[start:])
        self.send_error(404)

    def reply(self, status, data):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def entry(path, data):
    large = {"lfs": {"oid": hashlib.sha256(data).hexdigest()}} if not path.endswith((".json", ".txt")) else {}
    return {"type": "file", "path": path, "size": len(data), **large}
