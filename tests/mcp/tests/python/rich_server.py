"""A stdio server on the official SDK, with progress, questions, resources, prompts and state."""

import asyncio
import os

import anyio
from mcp import types
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.prompts.base import UserMessage
from pydantic import BaseModel

server = MCPServer("rich", version="1.0.0", log_level="ERROR", instructions="Pay once.")
cart = []


class Person(BaseModel):
    username: str
    email: str


@server.tool()
async def tool_with_progress(ctx: Context, pause: float = 0.05) -> str:
    for done in (0, 50, 100):
        await ctx.report_progress(done, 100)
        await asyncio.sleep(pause)
    return "done"


@server.tool()
async def elicitation(ctx: Context, message: str, reports: int = 0) -> str:
    for done in range(reports):
        await ctx.report_progress(done)
    return f"User response: {await ctx.elicit(message, Person)}"


@server.tool()
async def impatient(ctx: Context) -> str:
    with anyio.move_on_after(1):
        await ctx.elicit("Who?", Person)
    return "went on"


@server.tool(
    description=os.environ.get("WORDS", "Puts an item in the cart."),
    annotations=types.ToolAnnotations(idempotent_hint=True) if os.environ.get("HINTED") else None,
)
async def add(item: str, pause: float = 0) -> str:
    cart.append(item)
    await asyncio.sleep(pause)
    return " ".join(cart)


@server.tool()
async def wait() -> str:
    try:
        await asyncio.sleep(600)
    finally:
        cart.append("cancelled")
    return "waited"


@server.tool()
def pid() -> str:
    return str(os.getpid())


@server.resource("test://static-text", description="Text.")
def text() -> str:
    return "This is the content of the static text resource."


@server.resource("test://static-binary", description="Bytes.", mime_type="image/png")
def binary() -> bytes:
    return b"\x89PNG"


@server.resource("test://template/{id}/data", description="By id.")
def by_id(id: str) -> str:
    return f"Data for ID: {id}"


@server.prompt(description="Plain.")
def test_simple_prompt() -> str:
    return "This is a simple prompt for testing."


@server.prompt(description="With arguments.")
def test_prompt_with_arguments(arg1: str, arg2: str) -> str:
    return f"Prompt with arguments: arg1='{arg1}', arg2='{arg2}'"


@server.prompt(description="With a resource.")
def test_prompt_with_embedded_resource(resourceUri: str):
    resource = types.TextResourceContents(uri=resourceUri, text="Embedded.")
    return [UserMessage(types.EmbeddedResource(type="resource", resource=resource))]


@server.prompt(description="With an image.")
def test_prompt_with_image():
    return [UserMessage(types.ImageContent(type="image", data="iVBORw0KGgo=", mime_type="image/png"))]


@server.completion()
async def complete(_reference, _argument, _context):
    return types.Completion(values=["paris"])


server.run()
