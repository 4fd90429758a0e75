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

import yaml

LICENSES = {"apache-2.0", "mit", "cc-by-4.0", "cc-by-sa-4.0", "cc-by-nc-4.0", "grok2-community", "unknown", "other"}


def card_errors(text):
    """The Hub's rules for a card's header, with a few of its licences."""
    try:
        header = yaml.safe_load(text.split("---")[1]) if text.startswith("---") else {}
    except yaml.YAMLError:
        return ["Invalid YAML"]
    languages = header.get("language", [])
    rules = {
        '"language" must be an ISO 639-1, 639-2 or 639-3 code': all(
            isinstance(code, str) and re.fullmatch("[a-z]{2,3}|code|multilingual", code)
            for code in (languages if isinstance(languages, list) else [languages])
        ),
        f'"license" must be one of {sorted(LICENSES)}': header.get("license", "other") in LICENSES,
        '"license_name" fails to match the pattern': re.fullmatch("[a-z0-9.-]+", header.get("license_name", "a")),
        '"tags" must be an array': isinstance(header.get("tags", []), list),
    }
    return [message for message, holds in rules.items() if not holds]


class LoopbackHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.repositories = {}  # the files on main, by repository
        self.branches = {}  # those on other branches, by repository and branch
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def environment(self, home):
        """For a process that is to use this Hub, and a cache of its own."""
        own = {"HF_ENDPOINT": self.url, "HF_HOME": str(home), "HF_TOKEN": "hf_test", "HF_HUB_DISABLE_XET": "1"}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        return inherited | own | {"HF_HUB_DISABLE_TELEMETRY": "1", "NO_PROXY": "127.0.0.1"}

    def files(self, name, revision):
        """None if there is no such branch or commit."""
        if revision in (None, "main"):
            return self.repositories[name]
        branches = ["main", *(branch for repository, branch in self.branches if repository == name)]
        if re.fullmatch("[0-9a-f]{40}", revision):
            return self.files(name, next((b for b in branches if self.commit(name, b) == revision), "main"))
        return self.branches.get((name, revision))

    def commit(self, name, revision="main"):
        files = sorted((path, zlib.crc32(data)) for path, data in self.files(name, revision).items())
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
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path == "/api/validate-yaml":
            errors = [{"message": message} for message in card_errors(json.loads(body)["content"])]
            return self.reply({"errors": errors}, 400 if errors else 200)
        if path == "/api/repos/create":
            name = "{organization}/{name}".format(**json.loads(body))
            if name.startswith("forbidden/"):
                return self.reply({"error": "Invalid credentials"}, 401)
            hub.repositories.setdefault(name, {})
            return self.reply({"url": f"{hub.url}/{name}"})
        name, action, revision = map(unquote, re.match(r"/api/models/([^/]+/[^/]+)/(\w+)/?(.*)", path).groups())
        exists = hub.files(name, revision or None) is not None
        if action == "branch":
            if exists:
                return self.reply({"error": "Reference already exists"}, 409)
            hub.branches[name, revision] = dict(hub.repositories[name])
            return self.reply({})
        if not exists:
            return self.reply({"error": "No such revision"}, 404, X_Error_Code="RevisionNotFound")
        if action == "preupload":
            files = json.loads(body)["files"]
            return self.reply(
                {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]}
            )
        for entry in map(json.loads, body.splitlines()):
            if entry["key"] == "file":
                hub.files(name, revision)[entry["value"]["path"]] = base64.b64decode(entry["value"]["content"])
        commit = hub.commit(name, revision)
        return self.reply({"commitUrl": f"{hub.url}/{name}/commit/{commit}", "commitOid": commit})

    def do_GET(self):
        hub, path = self.server, unquote(urlparse(self.path).path)
        match = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(?:/(\w+)/([^/]+)/?(.*))?", path)
        if not match or match[1] not in hub.repositories:
            return self.reply({"error": "No such repository"}, 404, X_Error_Code="RepoNotFound")
        name, action, revision, file = match.groups()
        if (files := hub.files(name, revision)) is None:
            return self.reply({"error": "No such revision"}, 404, X_Error_Code="RevisionNotFound")
        commit = hub.commit(name, revision)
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
