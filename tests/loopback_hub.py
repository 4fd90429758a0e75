"""As much of the Hub's HTTP interface as pushing and loading a model need, in memory and on loopback."""

import base64
import hashlib
import json
import os
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse


class LoopbackHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.repositories = {}
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def environment(self, home):
        """For a process that is to use this Hub, and a cache of its own."""
        own = {"HF_ENDPOINT": self.url, "HF_HOME": str(home), "HF_TOKEN": "hf_test", "HF_HUB_DISABLE_XET": "1"}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        return inherited | own | {"HF_HUB_DISABLE_TELEMETRY": "1", "NO_PROXY": "127.0.0.1"}

    def commit(self, name):
        files = sorted((path, zlib.crc32(data)) for path, data in self.repositories[name].items())
        return hashlib.sha1(repr(files).encode()).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), "Content_Type": "application/json", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        hub, path = self.server, urlparse(self.path).path
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if path == "/api/validate-yaml":
            return self.reply({})
        if path == "/api/repos/create":
            name = "{organization}/{name}".format(**json.loads(body))
            if name.startswith("forbidden/"):
                return self.reply({"error": "Invalid credentials"}, 401)
            hub.repositories.setdefault(name, {})
            return self.reply({"url": f"{hub.url}/{name}"})
        name, action = re.match(r"/api/models/([^/]+/[^/]+)/(\w+)", path).groups()
        if action == "preupload":
            files = json.loads(body)["files"]
            return self.reply(
                {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]}
            )
        for entry in map(json.loads, body.splitlines()):
            if entry["key"] == "file":
                hub.repositories[name][entry["value"]["path"]] = base64.b64decode(entry["value"]["content"])
        return self.reply({"commitUrl": f"{hub.url}/{name}/commit/{hub.commit(name)}", "commitOid": hub.commit(name)})

    def do_GET(self):
        hub, path = self.server, unquote(urlparse(self.path).path)
        match = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(?:/(\w+)/[^/]+/?(.*))?", path)
        if not match or match[1] not in hub.repositories:
            return self.reply({"error": "No such repository"}, 404, X_Error_Code="RepoNotFound")
        name, action, file = match.groups()
        files, commit = hub.repositories[name], hub.commit(name)
        if file and file not in files:
            return self.reply({"error": "No such file"}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
        if action == "resolve":
            return self.reply(files[file], ETag=hashlib.sha1(files[file]).hexdigest(), X_Repo_Commit=commit)
        if action == "tree":
            return self.reply(
                [{"type": "file", "path": p, "size": len(data), "oid": commit} for p, data in files.items()]
            )
        return self.reply({"id": name, "sha": commit, "siblings": [{"rfilename": path} for path in files]})

    do_HEAD = do_GET
