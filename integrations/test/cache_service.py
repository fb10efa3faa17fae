"""The workflow's cache service, version 2, on loopback."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SERVICE = "/twirp/github.actions.results.api.v1.CacheService/"


class CacheService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.blobs = {}
        self.finished = []
        self.broken = False


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def body(self):
        return self.rfile.read(int(self.headers["content-length"]))

    def do_GET(self):
        self.answer(200, self.server.blobs[self.path[1:]])

    def do_PUT(self):
        self.server.blobs[self.path[1:]] = self.body()
        self.answer(201 if self.headers["x-ms-blob-type"] == "BlockBlob" else 400)

    def do_POST(self):
        request, cache = json.loads(self.body()), self.server
        if cache.broken or self.headers["authorization"] != "Bearer token":
            return self.answer(503 if cache.broken else 401)
        key = request["version"] + request["key"]
        if self.path == SERVICE + "CreateCacheEntry":
            reply = {"ok": key not in cache.blobs, "signed_upload_url": f"{cache.url}/{key}"}
        elif self.path == SERVICE + "FinalizeCacheEntryUpload":
            reply = {"ok": int(request["size_bytes"]) == len(cache.blobs[key])}
            cache.finished.append(key)
        else:
            assert self.path == SERVICE + "GetCacheEntryDownloadURL"
            prefixes = tuple(request["version"] + prefix for prefix in request["restore_keys"])
            found = [each for each in cache.finished if each.startswith(prefixes)]
            reply = {"ok": True, "signed_download_url": f"{cache.url}/{found[-1]}"} if found else {"ok": False}
        return self.answer(200, json.dumps(reply).encode())
