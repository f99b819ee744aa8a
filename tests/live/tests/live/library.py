"""A provider of library.json, on the standard library alone. It serves until its input ends."""

import json
import os
import sys
import threading
import urllib.request
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote

KEY = "Bearer library-key"
ANSWER = "application/vnd.toolwright.answer+json"
BOOKS = ["Emma", "Persuasion", "Sanditon"]
turned_back = set()
published = {}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def reply(self, status, body=None, content_type="application/json"):
        text = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def do_GET(self):
        self.reply(200 if self.headers["Authorization"] == KEY else 401)

    def do_POST(self):
        arguments = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != KEY:
            return self.reply(401)
        if self.headers["Toolwright-Fingerprint"] != published["fingerprint"]:
            return self.reply(412)
        # Every call is turned back once, so that each is also a retry.
        if self.headers["Idempotency-Key"] not in turned_back:
            turned_back.add(self.headers["Idempotency-Key"])
            return self.reply(429)
        tools = {"/list books": self.list_books, "/fine": self.fine}
        return tools[unquote(self.path)](**arguments)

    def list_books(self, member, after="0"):
        start = int(after)
        books = [f"{member}: {title}" for title in BOOKS[start : start + 2]]
        page = {"returned": len(books), "truncated": start + 2 < len(BOOKS), "total": len(BOOKS)}
        if page["truncated"]:
            page["nextCursor"] = str(start + 2)
        self.reply(200, {"result": books, "page": page}, ANSWER)

    def fine(self, amount):
        if amount <= 0:
            return self.reply(422, {"error": {"message": "a fine is more than nothing"}})
        deadline = datetime.fromisoformat(self.headers["Toolwright-Deadline"])
        seen = {
            "id": self.headers["Toolwright-Call-Id"],
            "caller": self.headers["Toolwright-Caller"],
            "version": self.headers["Toolwright-Version"],
            "labels": dict(parse_qsl(self.headers["Toolwright-Labels"])),
            "hasTime": deadline > datetime.now(UTC),
        }
        return self.reply(200, {"result": {"charged": amount}, "serverData": seen}, ANSWER)

    def log_message(self, *_):
        pass


def registry(method, path, body):
    request = urllib.request.Request(
        os.environ["TOOLWRIGHT_URL"] + path,
        json.dumps(body).encode(),
        {"Authorization": "Bearer " + os.environ["TOOLWRIGHT_TOKEN"]},
        method=method,
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
url = f"http://127.0.0.1:{server.server_port}"
lease = {"instance": {"url": url, "health": url + "/up"}, "termMs": 600_000}
contract = json.loads(Path(__file__).with_suffix(".json").read_text())
runner = {"kind": "http", "headers": {"Authorization": KEY}}
published.update(
    registry("POST", "/v1/toolsets", {"contract": contract, "runner": runner, "lease": lease})
)
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.stdin.read()
registry("PUT", "/v1/toolsets/library/1.0.0/lease", {**lease, "token": published["token"], "termMs": 0})
