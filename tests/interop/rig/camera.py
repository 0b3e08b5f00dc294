"""A server on the official MCP SDK, over stdio, whose one tool gives the PNG file that its argument names."""

import sys

from mcp.server.mcpserver import Image, MCPServer

server = MCPServer("camera")


@server.tool()
def snap() -> Image:
    """Takes a picture."""
    return Image(path=sys.argv[1])


if __name__ == "__main__":
    server.run()
