"""A server on the official SDK, on loopback: http_server.py PORT (int | str)."""

import os
import sys

from mcp.server import MCPServer

server = MCPServer("adder", version="1.0.0", log_level="ERROR")
Number = {"int": int, "str": str}[sys.argv[2]]


@server.tool()
def add(a: Number, b: Number) -> Number:
    return a + b


@server.tool()
def crash() -> str:
    os._exit(1)


server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
