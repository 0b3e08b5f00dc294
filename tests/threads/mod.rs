//! Conversations. The front ends' protocols are tested with their real clients, beside the TypeScript SDK.

mod commands;
mod history;
mod memory;
mod steering;
mod streaming;
mod tokens;
mod turns;

use futures::{StreamExt, stream::BoxStream};

use crate::support::*;

const DEFINITIONS: &str = "
tools:
  move: {risk: R2, http: {url: WORLD/move}, approval: {in_chat: true}}
agents:
  chat: {planner: {http: {url: WORLD/chat}, messages: true}, tools: [read, write, auto, pay, move], spawns: [script], memory: true}
  released: {planner: {http: {url: WORLD/chat}}, tools: [pay]}
";

/// The agent `chat` takes a message that is a list of actions as its script, and echoes any other.
async fn start() -> (Rig, Vec<Process>) {
    let rig = Rig::new(BASICS).await;
    rig.apply(DEFINITIONS).await;
    rig.world.answer("chat", |seen| {
        let (mut request, said) = (seen.json.clone(), text(&seen.json["task"]["input"]));
        let Ok(script @ Value::Array(_)) = serde_json::from_str(said) else {
            return Reply::ok(json!({"action": {"type": "finish", "output": format!("You said {said}")}}));
        };
        request["task"]["input"] = json!({"script": script});
        Reply::ok(json!({"action": Seen::scripted_action_of(&request), "log_append": request["observations"]}))
    });
    let fleet = rig.fleet(2, "").await;
    (rig, fleet)
}

fn script<const N: usize>(actions: [Value; N]) -> String {
    Value::from_iter(actions).to_string()
}

fn pay() -> Value {
    call("pay", json!({"cents": 5}))
}

/// A user's thread `t`.
struct Thread<'a> {
    user: &'a User,
    agent: &'a str,
}

impl<'a> Thread<'a> {
    fn with(user: &'a User, agent: &'a str) -> Self {
        Self { user, agent }
    }

    async fn post(&self, content: &str, if_busy: &str) -> Answer {
        self.user
            .post("/v1/threads/t/messages", json!({"agent": self.agent, "content": content, "if_busy": if_busy}))
            .await
    }

    /// Gives the task that took it.
    async fn send(&self, content: &str, if_busy: &str) -> String {
        text(&self.post(content, if_busy).await.expect(202)["task_id"]).into()
    }

    async fn say(&self, content: &str) -> String {
        self.send(content, "queue").await
    }

    /// Gives the turn's output.
    async fn turn(&self, content: &str) -> Value {
        self.user.output(&self.say(content).await).await
    }

    async fn transcript(&self) -> Vec<String> {
        let page = self.user.get("/v1/threads/t/messages?limit=1000").await;
        page["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("{}: {}", text(&it["role"]), text(&it["content"])))
            .collect()
    }
}

/// A client of an event stream, which keeps the text as a page would.
struct Reader {
    frames: BoxStream<'static, Result<sse_stream::Sse, sse_stream::Error>>,
    last_id: String,
    text: String,
    events: Vec<Value>,
}

impl Reader {
    async fn open(user: &User, path: &str, last_id: &str) -> Self {
        let headers = [("accept", "text/event-stream"), ("last-event-id", last_id)];
        let response = user.open("GET", path, &headers[..if last_id.is_empty() { 1 } else { 2 }], "").await;
        assert_eq!(response.status(), 200);
        let frames = sse_stream::SseStream::from_bytes_stream(response.bytes_stream()).boxed();
        Self { frames, last_id: last_id.into(), text: String::new(), events: Vec::new() }
    }

    async fn next(&mut self) -> Option<Value> {
        loop {
            let frame = self.frames.next().await?.unwrap();
            let Some(event) = frame.data.map(|data| serde_json::from_str::<Value>(&data).unwrap()) else { continue };
            assert_eq!(frame.id.is_none(), text(&event["type"]).starts_with("text."), "{event}");
            self.last_id = frame.id.unwrap_or(self.last_id.clone());
            match text(&event["type"]) {
                "text.delta" => self.text += text(&event["text"]),
                "text.reset" | "task.submitted" => self.text.clear(),
                "message.created" if event["data"]["role"] == "assistant" => {
                    assert_eq!(event["data"]["content"], self.text)
                }
                _ => {}
            }
            self.events.push(event.clone());
            return Some(event);
        }
    }

    async fn until(&mut self, kind: &str) {
        while self.next().await.unwrap()["type"] != kind {}
    }

    async fn until_text(&mut self, wanted: &str) {
        while self.text != wanted {
            self.next().await.unwrap();
        }
    }
}
