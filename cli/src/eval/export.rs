//! Turns a task that really ran into a case: what its tools and reviewers said becomes the stubs and the script.

use anyhow::{Result, ensure};
use leasehold_api::UserView;
use leasehold_base::id::{Tag, TaskId};
use leasehold_engine::model::{
    protocol::CallStatus,
    review::{DecisionKind, Review},
    thread::{Speaker, ThreadMessage},
};
use leasehold_wire::task::{CallView, TaskRecord, TaskView};
use serde_json::{Map, Value, json};

use crate::client::Client;

/// JSON, which is also YAML.
pub async fn as_cases(client: &Client, id: TaskId) -> Result<Value> {
    let turns = turns_up_to(client, id).await?;
    let (mut family, mut wanted) =
        (Vec::new(), turns.iter().map(|it| it.task_id).filter(|it| *it != id).collect::<Vec<_>>());
    wanted.dedup();
    wanted.push(id);
    while let Some(id) = wanted.pop() {
        family.push(client.get::<TaskRecord>(&format!("/v1/tasks/{id}/export")).await?);
        let children = client.list::<TaskView>("/v1/tasks", &[("parent_id", id)], usize::MAX).await?;
        wanted.extend(children.items.iter().map(|child| child.id));
    }
    let root = &family[0];
    ensure!(!root.task.erased, "the task's payloads have been erased");

    let (mut tools, mut made) = (Map::new(), family.iter().flat_map(|record| &record.calls).collect::<Vec<_>>());
    made.sort_by_key(|call| call.id);
    for (call, stub) in made.into_iter().filter_map(|call| Some((call, stub(call)?))) {
        tools
            .entry(&call.tool)
            .or_insert(json!([]))
            .as_array_mut()
            .into_iter()
            .for_each(|stubs| stubs.push(stub.clone()));
    }
    let mut reviews: Vec<_> =
        family.iter().flat_map(|record| record.reviews.iter().map(move |review| (review, record))).collect();
    reviews.sort_by_key(|(review, _)| review.id);
    let calls =
        root.calls.iter().map(|call| json!({"tool": call.tool, "arguments": call.arguments, "status": call.status}));
    let (messages, steering_ids) = steering(root);
    let said: Vec<_> = turns.iter().filter(|it| !steering_ids.contains(&json!(it.id))).map(|it| &it.content).collect();
    let case = without_nulls(json!({
        "name": format!("task {id}"),
        "agent": root.task.agent,
        "input": said.is_empty().then_some(&root.task.input),
        "turns": Some(said).filter(|said| !said.is_empty()),
        "messages": Some(messages).filter(|messages| !messages.is_empty()),
        "signals": Some(&root.signals).filter(|signals| !signals.is_empty()),
        "permissions": permissions(client, &root.task).await?,
        "tools": tools,
        "reviews": reviews.into_iter().filter_map(|(review, record)| decision(review, record)).collect::<Value>(),
        "expect": without_nulls(json!({"status": root.task.status, "output": root.task.output, "calls": calls.collect::<Value>()})),
    }));
    Ok(json!({"tenant": root.task.tenant, "cases": [case]}))
}

/// What the user had said in the task's thread by its end. Empty if it is no turn.
async fn turns_up_to(client: &Client, id: TaskId) -> Result<Vec<ThreadMessage>> {
    let task: TaskView = client.get(&format!("/v1/tasks/{id}")).await?;
    let Some(key) = &task.thread else { return Ok(Vec::new()) };
    let path = format!("{}/messages", crate::client::thread::path_of(key));
    let mut messages = client.list::<ThreadMessage>(&path, &[("owner", &task.owner)], usize::MAX).await?.items;
    messages.retain(|message| message.role == Speaker::User && message.task_id <= id);
    Ok(messages)
}

/// The messages that steered the task, and their ids. A turn's first message and its answers are not among them.
fn steering(record: &TaskRecord) -> (Vec<Value>, Vec<Value>) {
    let mut is_awaited = record.task.thread.is_some();
    let steers = record.events.iter().filter(|event| {
        is_awaited |=
            record.task.thread.is_some() && event.kind == "step.decided" && event.data["action"] == "ask_user";
        event.kind == "message.created" && event.data["role"] == "user" && !std::mem::take(&mut is_awaited)
    });
    steers
        .map(|it| (json!({"after_step": it.data["step"], "content": it.data["content"]}), it.data["id"].clone()))
        .unzip()
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}

/// How the tool answered in the end. The failed tries before that are not replayed.
fn stub(call: &CallView) -> Option<Value> {
    let status = match (call.status?, &call.error) {
        (CallStatus::Succeeded, _) => None,
        (CallStatus::Partial, _) => Some(207),
        (CallStatus::Failed, error) => {
            error.as_ref().and_then(|error| error.code.strip_prefix("http_")?.parse().ok()).or(Some(400))
        }
        _ => return None,
    };
    Some(without_nulls(json!({"when": call.arguments, "reply": call.result, "status": status})))
}

fn decision(review: &Review, record: &TaskRecord) -> Option<Value> {
    let call = record.calls.iter().find(|call| Some(call.id) == review.call_id());
    let mut scripted = json!({"kind": review.kind, "tool": call.map(|call| &call.tool), "decision": review.decision?, "note": review.note});
    match review.decision? {
        DecisionKind::Answer => scripted["answer"] = review.subject.answer.clone()?,
        DecisionKind::Resume => scripted["budget"] = json!(record.task.budget),
        DecisionKind::Resolve => scripted["result"] = call.map_or(&record.task.output, |call| &call.result).parse(),
        DecisionKind::Revise => {
            let next = record.reviews.iter().find(|next| next.id > review.id && next.call_id() == review.call_id());
            scripted["arguments"] = next?.call.as_ref()?.arguments.parse();
        }
        _ => {}
    }
    Some(without_nulls(scripted))
}

/// The owner's, as of now, if this key may read them.
async fn permissions(client: &Client, task: &TaskView) -> Result<Option<Vec<Tag>>> {
    let me: UserView = client.get("/v1/me").await?;
    let path = format!("/v1/tenants/{}/users", task.tenant);
    let others = client.list::<UserView>(&path, &(), usize::MAX);
    let users = if me.user == task.owner { vec![me] } else { others.await.map(|page| page.items).unwrap_or_default() };
    let owner = users.into_iter().find(|user| user.user == task.owner);
    if owner.is_none() {
        eprintln!("This key cannot read the owner's permissions, so the case's user has them all.");
    }
    Ok(owner.map(|owner| owner.permissions))
}
