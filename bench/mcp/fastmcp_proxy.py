"""FastMCP's proxy in front of one server: fastmcp_proxy.py URL PORT (default | shared)."""

import asyncio
import sys

from fastmcp import Client  # type: ignore[import-not-found, unused-ignore]
from fastmcp.server import create_proxy  # type: ignore[import-not-found, unused-ignore]


async def main(url: str, port: int, upstream: str) -> None:
    # By default the proxy connects anew for each call. A connected client is shared by all.
    async with Client(url) as client:
        proxy = create_proxy(client if upstream == "shared" else url)
        await proxy.run_http_async(
            host="127.0.0.1",
            port=port,
            show_banner=False,
            log_level="error",
            json_response=True,
        )


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2]), sys.argv[3]))
