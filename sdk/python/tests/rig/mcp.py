"""An MCP server with one tool, `post`, that answers with the result which its argument `reply` spells out."""

import json

RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "board", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "post", "inputSchema": {"type": "object"}}]},
}
ERROR = {"isError": True, "content": [{"type": "text", "text": "the upstream timed out"}]}
EXPLAINED = {"structuredContent": {"id": 7}, "content": [{"type": "text", "text": "Held for moderation."}]}


async def board(scope, receive, send):
    body, more = b"", True
    while more:
        message = await receive()
        body, more = body + message["body"], message["more_body"]
    status, answer = _answer(json.loads(body)) if scope["method"] == "POST" else (405, b"")
    await send({"type": "http.response.start", "status": status, "headers": [(b"content-type", b"application/json")]})
    await send({"type": "http.response.body", "body": answer})


def _answer(request):
    if "id" not in request:
        return 202, b""
    method = request["method"]
    result = request["params"]["arguments"]["reply"] if method == "tools/call" else RESULTS.get(method)
    outcome = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
    return 200, json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}).encode()
