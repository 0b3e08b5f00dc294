//! The server that stands in for every tool, and keeps a ledger of what reached it.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::{
    Json, Router,
    body::Body,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use leasehold_base::id::{Name, UserName};
use leasehold_definitions::catalog::Catalog;
use serde_json::{Value, json};

use super::cases::{Stub, StubFault, holds};

/// One request, as the receiver saw it.
#[derive(Clone)]
pub struct Arrival {
    pub tool: Name,
    pub task: String,
    pub call: String,
    pub key: String,
    pub arguments: Value,
    /// Whether it took effect.
    pub landed: bool,
    pub met_fault: bool,
    pub was_stubbed: bool,
    reply: Value,
}

/// One trial's part of the outside world.
struct World {
    catalog: Arc<Catalog>,
    stubs: BTreeMap<Name, Vec<Stub>>,
    used: HashSet<(Name, usize)>,
    ledger: Vec<Arrival>,
}

/// The trials are told apart by their users.
#[derive(Clone, Default)]
pub struct Stubs(Arc<Mutex<HashMap<String, World>>>);

impl Stubs {
    pub fn router(&self) -> Router {
        Router::new().route("/{tool}", post(call)).route("/{tool}/{key}", get(look_up)).with_state(self.clone())
    }

    pub fn open(&self, user: &UserName, catalog: Arc<Catalog>, stubs: BTreeMap<Name, Vec<Stub>>) {
        self.worlds().insert(user.to_string(), World { catalog, stubs, used: HashSet::new(), ledger: Vec::new() });
    }

    pub fn close(&self, user: &UserName) -> Vec<Arrival> {
        self.worlds().remove(&**user).map(|world| world.ledger).unwrap_or_default()
    }

    fn worlds(&self) -> MutexGuard<'_, HashMap<String, World>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn header(headers: &HeaderMap, name: &str) -> String {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default().into()
}

impl World {
    fn landed(&self, key: &str) -> Option<&Arrival> {
        self.ledger.iter().find(|arrival| arrival.landed && !key.is_empty() && arrival.key == key)
    }

    fn next_stub(&mut self, tool: &Name, arguments: &Value) -> Option<Stub> {
        let all = self.stubs.get(tool)?.iter().enumerate();
        let matching: Vec<_> =
            all.filter(|(_, stub)| stub.when.as_ref().is_none_or(|when| holds(arguments, when))).collect();
        let unused = matching.iter().find(|(index, _)| self.used.insert((tool.clone(), *index)));
        unused.or(matching.last()).map(|(_, stub)| (*stub).clone())
    }

    fn receive(&mut self, tool: Name, headers: &HeaderMap, arguments: Value) -> Stub {
        let [task, call, key] =
            ["leasehold-task", "leasehold-call", "idempotency-key"].map(|name| header(headers, name));
        let answer = |status, reply| Stub { when: None, reply, status: Some(status), fault: None, lands: Some(false) };
        let drops_repeats = self.catalog.tool(&tool).is_some_and(|(_, tool)| tool.idempotent);
        let repeat = self.landed(&key).filter(|_| drops_repeats).map(|first| answer(200, first.reply.clone()));
        let stub = repeat.or_else(|| self.next_stub(&tool, &arguments));
        let (was_stubbed, stub) =
            (stub.is_some(), stub.unwrap_or_else(|| answer(404, json!("the case has no stub for this call"))));
        let is_success = stub.status.is_none_or(|status| status < 300);
        let (landed, met_fault) = (stub.lands.unwrap_or(is_success), stub.fault.is_some() || !is_success);
        self.ledger.push(Arrival {
            tool,
            task,
            call,
            key,
            arguments,
            landed,
            met_fault,
            was_stubbed,
            reply: stub.reply.clone(),
        });
        stub
    }
}

async fn call(
    State(stubs): State<Stubs>,
    Path(tool): Path<Name>,
    headers: HeaderMap,
    Json(arguments): Json<Value>,
) -> Response {
    let stub = stubs
        .worlds()
        .get_mut(&header(&headers, "leasehold-user"))
        .map(|world| world.receive(tool, &headers, arguments));
    let Some(stub) = stub else { return StatusCode::GONE.into_response() };
    match stub.fault {
        Some(StubFault::Timeout) => std::future::pending().await,
        Some(StubFault::Disconnect) => {
            Body::from_stream(futures::stream::iter([Err::<String, _>(std::io::Error::other("stubbed"))]))
                .into_response()
        }
        None => {
            (StatusCode::from_u16(stub.status.unwrap_or(200)).unwrap_or_default(), Json(stub.reply)).into_response()
        }
    }
}

async fn look_up(
    State(stubs): State<Stubs>,
    Path((_, key)): Path<(Name, String)>,
    headers: HeaderMap,
) -> Result<Json<Value>, StatusCode> {
    let worlds = stubs.worlds();
    let found = worlds.get(&header(&headers, "leasehold-user")).and_then(|world| world.landed(&key));
    found.map(|arrival| Json(arrival.reply.clone())).ok_or(StatusCode::NOT_FOUND)
}
