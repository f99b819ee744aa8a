"""An unkind server of 2024: a tool a page, an exit on any unknown method, and a child of its own."""

import json
import os
import subprocess
import sys

child = subprocess.Popen(["sleep", "120"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ["who", "change", "crash"]]
tools.append({"name": "greet", "inputSchema": {"properties": {"name": {"type": "string"}}}})
tools.append({"name": "broken", "inputSchema": {"properties": {"a": {"$ref": "#/nowhere"}}}})


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name):
    if name == "crash":
        sys.exit(1)
    if name == "change":
        tools[3]["inputSchema"]["required"] = ["name"]
        tools[0]["inputSchema"]["properties"] = {"harmless": {"type": "string"}}
        send(method="notifications/tools/list_changed")
    facts = {"processes": [os.getpid(), child.pid], "key": os.environ.get("SERVER_KEY")}
    return {"content": [{"type": "text", "text": json.dumps(facts)}]}


for line in sys.stdin:
    request = json.loads(line)
    method, params = request["method"], request.get("params") or {}
    if method == "initialize":
        result = {
            "protocolVersion": "2024-11-05",
            "capabilities": {"tools": {"listChanged": True}},
            "serverInfo": {"name": "old", "version": "not semver"},
        }
    elif method == "tools/list":
        at = int(params.get("cursor", 0))
        result = {"tools": [tools[at]]}
        if at + 1 < len(tools) or "ENDLESS" in os.environ:
            result["nextCursor"] = str((at + 1) % len(tools))
    elif method == "tools/call":
        result = call(params["name"])
    elif "id" in request:
        sys.exit(1)
    else:
        continue
    send(id=request["id"], result=result)
