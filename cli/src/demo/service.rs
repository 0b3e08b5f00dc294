//! The world outside Leasehold, for the demo: a job log, a ticket service and a scripted planner.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    routing::{get, post},
};
use serde_json::{Value, json};
use tokio::sync::{Mutex, Notify};

#[derive(Default)]
pub struct Tickets {
    all: Mutex<Vec<Value>>,
    /// Told when the first ticket has been made. Its request is then never answered.
    pub first_made: Notify,
}

pub fn router(tickets: Arc<Tickets>) -> Router {
    Router::new()
        .route("/plan", post(plan))
        .route("/jobs/{job}", get(job))
        .route("/tickets", get(list_tickets).post(create_ticket))
        .route("/tickets/by-key/{key}", get(find_ticket))
        .with_state(tickets)
}

async fn job(Path(job): Path<String>) -> Json<Value> {
    Json(json!({"job": job, "status": "failed", "last_line": "no space left on /var/export"}))
}

/// Like most real services, it makes a second ticket if it is asked twice.
async fn create_ticket(
    State(tickets): State<Arc<Tickets>>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Json<Value> {
    let key = headers.get("idempotency-key").and_then(|key| key.to_str().ok());
    let mut all = tickets.all.lock().await;
    let (is_first, ticket) =
        (all.is_empty(), json!({"id": format!("T-{}", all.len() + 1), "title": request["title"], "key": key}));
    all.push(ticket.clone());
    drop(all);
    if is_first {
        tickets.first_made.notify_one();
        std::future::pending::<()>().await;
    }
    Json(ticket)
}

async fn find_ticket(State(tickets): State<Arc<Tickets>>, Path(key): Path<String>) -> Result<Json<Value>, StatusCode> {
    tickets.all.lock().await.iter().find(|ticket| ticket["key"] == key).cloned().map(Json).ok_or(StatusCode::NOT_FOUND)
}

async fn list_tickets(State(tickets): State<Arc<Tickets>>) -> Json<Vec<Value>> {
    Json(tickets.all.lock().await.clone())
}

async fn plan(Json(request): Json<Value>) -> Json<Value> {
    let (job, result) = (&request["task"]["input"]["job"], &request["observations"][0]["result"]);
    let call = |tool, arguments| json!({"type": "call_tools", "calls": [{"tool": tool, "arguments": arguments}]});
    Json(match request["step"].as_u64() {
        Some(1) => json!({"summary": "Read the job's log", "action": call("read_job", json!({"job": job}))}),
        Some(2) => {
            let title = format!(
                "{} failed: {}",
                job.as_str().unwrap_or_default(),
                result["last_line"].as_str().unwrap_or_default()
            );
            json!({"summary": "The disk is full, which needs a person", "action": call("create_ticket", json!({"title": title}))})
        }
        _ => json!({"summary": "Report back", "action": {"type": "finish", "output": {"ticket": result["id"]}}}),
    })
}
