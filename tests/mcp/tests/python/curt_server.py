"""A tool that counts its calls, and then answers with the HTTP status and the result or error it is given."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

calls = []
results = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "curt", "version": "1.0.0"},
    },
    "tools/list": {"tools": [{"name": "act", "inputSchema": {"type": "object"}}]},
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        result = results.get(request["method"])
        status = 200 if result else 400 if "id" in request else 202
        if request["method"] == "tools/call":
            calls.append(request["params"]["arguments"])
            status = calls[-1].get("status", 200)
            result = calls[-1].get("result", {"content": [], "structuredContent": {"calls": len(calls)}})
        reply = {"result": result}
        if request["method"] == "tools/call" and "error" in calls[-1]:
            reply = {"error": calls[-1]["error"]}
        self.send_response(status)
        self.send_header("Content-Type", "application/json" if status == 200 else "text/plain")
        self.end_headers()
        if status == 200:
            self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}).encode())

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
