//! An entry of a task's timeline, as it is read back.

use leasehold_base::{json, text::counted, time::Time};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Event {
    /// From 1, without gaps.
    pub seq: i64,
    #[serde(rename = "type")]
    pub kind: String,
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
    pub data: Value,
}

impl Event {
    /// What a thread's token sees of it, if anything: messages, and how the turn stands.
    pub fn for_a_chat_page(self) -> Option<Self> {
        let kept: &[_] = match self.kind.strip_prefix("task.").unwrap_or(&self.kind) {
            "message.created" => &["id", "role", "content", "files"],
            "review.opened" | "review.closed" => &["review_id", "kind"],
            "submitted" | "claimed" | "parked" | "succeeded" | "failed" | "refused" | "cancelled" => &["status"],
            _ => return None,
        };
        let fields = kept.iter().filter_map(|name| Some((*name, self.data.get(name)?.clone())));
        let reason = self.data["reason"].get("code").map(|code| ("reason", serde_json::json!({"code": code})));
        Some(Self { data: fields.chain(reason).collect(), ..self })
    }

    /// What matters about it to someone who is watching, in a line.
    pub fn facts(&self) -> String {
        let data = &self.data;
        let text = |value: &Value| {
            if value.is_null() { String::new() } else { json::cut(&json::text(value), 200).into_owned() }
        };
        let facts = match self.kind.as_str() {
            // Erased.
            _ if data.as_object().is_none_or(serde_json::Map::is_empty) => Vec::new(),
            "task.claimed" => vec![format!("by {}", text(&data["worker"]))],
            "step.decided" => vec![
                format!("step {}: {}", data["step"], text(&data["action"])),
                text(&data["model"]),
                text(&data["summary"]),
            ],
            "call.dispatched" => vec![text(&data["tool"]), format!("key {}", text(&data["idempotency_key"]))],
            "call.looked_up" => {
                vec![text(&data["tool"]), if data["found"] == true { "found" } else { "not found" }.into()]
            }
            "review.opened" | "task.parked" => vec![text(&data["reason"]["message"])],
            "review.voted" => {
                vec![
                    format!("{} of {} votes", data["votes"], data["approvers"]),
                    format!("by {}", text(&data["by"]["user"])),
                ]
            }
            "children.spawned" => vec![counted(data["task_ids"].as_array().map_or(0, Vec::len), "task")],
            "message.created" => vec![format!("{}: {}", text(&data["role"]), text(&data["content"]))],
            "thread.summarized" => vec![format!("up to turn {}", data["through_turn"])],
            "task.build_changed" => vec![text(&data["build"])],
            "plan.proposed" => vec![text(&data["steps"])],
            "context.shortened" => vec![format!("the oldest {} results", data["results"])],
            _ => {
                let by = data["by"]["user"].as_str().map(|user| format!("by {user}"));
                let outcome = if data["decision"].is_null() { &data["status"] } else { &data["decision"] };
                let what = [&data["tool"], &data["name"], &data["kind"], outcome].map(text);
                let doubt = (data["unconfirmed"] == true).then(|| "but may have happened".into());
                let why = [&data["error"]["message"], &data["reason"]["message"]].map(text);
                what.into_iter().chain(doubt).chain(why).chain(by).collect()
            }
        };
        facts.into_iter().filter(|fact| !fact.is_empty()).collect::<Vec<_>>().join(", ")
    }
}
