//! A stand-in MCP server over streamable HTTP, in either of the two current revisions, and strict about both.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use super::{Reply, Seen, Value, World, json};

pub const REVISIONS: [&str; 2] = ["2025-11-25", "2026-07-28"];

#[derive(Clone)]
pub struct McpServer {
    revision: &'static str,
    session: Arc<AtomicUsize>,
    world: World,
}

impl McpServer {
    /// Serves `WORLD/mcp`. Its tools, one to a page, are `echo`, `fail`, `hang` and `store.put`.
    pub fn start(world: &World, revision: &'static str) -> Self {
        let server = Self { revision, session: Arc::default(), world: world.clone() };
        let serving = server.clone();
        world.on("mcp", move |seen| serving.clone().serve(seen));
        server
    }

    pub fn expire_session(&self) {
        self.session.fetch_add(1, Ordering::Relaxed);
    }

    /// The `params` of each request to call this tool.
    pub fn calls(&self, tool: &str) -> Vec<Value> {
        self.world
            .seen("mcp")
            .into_iter()
            .map(|seen| seen.json["params"].clone())
            .filter(|params| params["name"] == tool)
            .collect()
    }

    async fn serve(self, seen: Seen) -> Reply {
        let (method, params) = (seen.json["method"].as_str().unwrap_or_default(), &seen.json["params"]);
        let (is_stateless, session) = (self.revision == REVISIONS[1], self.session.load(Ordering::Relaxed).to_string());
        let refuse = |status| Reply::raw(status, "text/plain", "refused");
        if seen.method != "POST" {
            return refuse(405);
        }
        if seen.header("authorization") != "Bearer mcp-key" {
            return refuse(401);
        }
        let is_sound = match (is_stateless, method) {
            (true, _) => {
                params["_meta"]["io.modelcontextprotocol/protocolVersion"] == self.revision
                    && seen.header("mcp-method") == method
            }
            (false, "initialize") => true,
            (false, _) => seen.header("mcp-protocol-version") == self.revision,
        };
        if !is_sound && seen.json.get("id").is_some() {
            return refuse(400);
        }
        if !is_stateless && method != "initialize" && seen.header("mcp-session-id") != session {
            return refuse(404);
        }
        let mut result = match (method, params["name"].as_str()) {
            ("initialize", _) => {
                json!({"protocolVersion": self.revision, "capabilities": {"tools": {}}, "serverInfo": {"name": "stand-in", "version": "1"}})
            }
            ("server/discover", _) => {
                json!({"supportedVersions": [self.revision], "capabilities": {"tools": {}}, "ttlMs": 0, "cacheScope": "private"})
            }
            ("tools/list", _) => {
                // An empty string is a cursor like any other.
                let page = params["cursor"].as_str().map_or(0, |cursor| cursor.len() + 1);
                let tool = json!({"name": (["echo", "fail", "hang", "store.put"][page]), "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}});
                json!({"tools": [tool], "nextCursor": (page < 3).then(|| "x".repeat(page)), "ttlMs": 0, "cacheScope": "private"})
            }
            (_, Some("hang")) => std::future::pending().await,
            (_, Some("fail")) => json!({"content": [{"type": "text", "text": "no such thing"}], "isError": true}),
            (_, Some(_)) => {
                json!({"content": [{"type": "text", "text": params["arguments"].to_string(), "annotations": {"priority": 0.5}}]})
            }
            _ => return Reply::raw(202, "text/plain", ""),
        };
        result["resultType"] = "complete".into();
        let message = json!({"jsonrpc": "2.0", "id": seen.json["id"], "result": result});
        match (is_stateless, method) {
            (_, "tools/call") => Reply::raw(200, "text/event-stream", format!("data: {message}\n\n")),
            (true, _) => Reply::ok(message),
            (false, _) => Reply::ok(message).header("mcp-session-id", &session),
        }
    }
}
