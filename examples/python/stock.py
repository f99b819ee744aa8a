import hmac
import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STOCK = {"kettle": 12}


class Tools(BaseHTTPRequestHandler):
    def reply(self, status: int, body: object) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self) -> None:
        self.reply(200, "up")

    def do_POST(self) -> None:
        sent = self.headers.get("Authorization", "").encode()
        if not hmac.compare_digest(sent, os.environ["STOCK_KEY"].encode()):
            return self.reply(401, None)
        sku = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["sku"]
        if sku not in STOCK:
            return self.reply(422, {"error": {"message": "no article has that SKU"}})
        return self.reply(200, {"count": STOCK[sku]})


server = ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Tools)
print(server.server_port, flush=True)
server.serve_forever()
