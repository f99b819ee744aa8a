"""The official client. It takes its settings as an argument, and a step a line on stdin."""

import asyncio
import json
import sys
from contextlib import AsyncExitStack

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client


def plain(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def transport(settings):
    if "command" in settings:
        program, *arguments = settings["command"]
        return StdioServerParameters(command=program, args=arguments, env=settings.get("env"))
    headers = {"Authorization": f"Bearer {settings.get('token', 'none')}"}
    http = httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60)
    return streamable_http_client(settings["url"], http_client=http)


async def main(settings):
    step, asked, changed = {}, [], asyncio.Event()

    async def elicit(_context, question):
        asked.append(question.message)
        if step.get("ignore"):
            await asyncio.Event().wait()
        if step.get("accept"):
            return types.ElicitResult(action="accept", content={})
        return types.ElicitResult(action="decline")

    async def notice(message):
        if isinstance(message, types.ToolListChangedNotification):
            changed.set()

    async def take(client, stack):
        if step["do"] == "list":
            return plain(await client.list_tools())
        if step["do"] == "call":
            asked.clear()
            return plain(await client.call_tool(step["name"], step["arguments"])) | {"asked": asked}
        if step["do"] == "listen" and settings["mode"] != "legacy":
            await stack.enter_async_context(client.listen(tools_list_changed=True))
        # It lists again only when it is told of a change.
        while step["do"] == "await":
            await changed.wait()
            changed.clear()
            if step["name"] in [tool.name for tool in (await client.list_tools()).tools]:
                break
        return {"version": client.protocol_version}

    client = Client(
        transport(settings),
        mode=settings["mode"],
        elicitation_callback=elicit if settings.get("elicits") else None,
        message_handler=notice,
        cache=None,
    )
    async with client, AsyncExitStack() as stack:
        while line := await asyncio.to_thread(sys.stdin.readline):
            step = json.loads(line)
            try:
                reply = await take(client, stack)
            except MCPError as error:
                reply = {"error": str(error)}
            print(json.dumps(reply), flush=True)


asyncio.run(main(json.loads(sys.argv[1])))
