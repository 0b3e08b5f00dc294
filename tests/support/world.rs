//! The outside world: planners, tools and providers on one mock server, with a ledger of every request.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
};

use axum::{
    body::Body,
    extract::Request,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use futures::{FutureExt, future::BoxFuture};
use tokio::{net::TcpListener, sync::watch};

use super::{Value, eventually, json};

/// One request, as the receiver saw it.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    /// With the query.
    pub target: String,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
    /// How many requests to the same route came before it.
    pub earlier: usize,
    pub at: std::time::Instant,
}

impl Seen {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn task(&self) -> &str {
        self.header("leasehold-task")
    }

    pub fn key(&self) -> &str {
        self.header("idempotency-key")
    }

    /// For a request to a planner: this step's entry of `input.script`, and after the last one `finish`, with all that
    /// the task has observed.
    pub fn scripted_action(&self) -> Value {
        Self::scripted_action_of(&self.json)
    }

    pub fn scripted_action_of(request: &Value) -> Value {
        let step = request["step"].as_u64().unwrap() as usize;
        let observed: Value = [&request["log"], &request["observations"]]
            .iter()
            .flat_map(|list| list.as_array().unwrap().clone())
            .map(without_time)
            .collect();
        request["task"]["input"]["script"]
            .get(step - 1)
            .cloned()
            .unwrap_or_else(|| json!({"type": "finish", "output": observed}))
    }

    fn route(&self) -> &str {
        route_of(&self.target)
    }
}

/// So that a test can state all of an observation.
fn without_time(mut observation: Value) -> Value {
    observation.as_object_mut().map(|fields| fields.shift_remove("at"));
    observation
}

/// The first segment of the path.
fn route_of(target: &str) -> &str {
    target[1..].split(['/', '?']).next().unwrap()
}

pub struct Reply(Option<Response>);

impl Reply {
    pub fn ok(body: Value) -> Self {
        Self::status(200, body)
    }

    pub fn status(status: u16, body: Value) -> Self {
        Self::raw(status, "application/json", body.to_string())
    }

    pub fn raw(status: u16, media_type: &str, body: impl Into<Body>) -> Self {
        Self(Some((StatusCode::from_u16(status).unwrap(), [("content-type", media_type)], body.into()).into_response()))
    }

    /// Closes the connection without a word.
    pub fn hang_up() -> Self {
        Self(None)
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.0.as_mut().unwrap().headers_mut().insert(name, value.parse().unwrap());
        self
    }

    /// What the planner of the agent `script` answers.
    pub fn scripted(seen: &Seen) -> Self {
        Self::ok(json!({"action": seen.scripted_action(), "log_append": seen.json["observations"]}))
    }
}

/// Holds a mock's reply back until the test lets it go.
#[derive(Clone, Default)]
pub struct Gate(watch::Sender<bool>);

impl Gate {
    pub fn open(&self) {
        self.0.send_replace(true);
    }

    pub async fn pass(&self) {
        self.0.subscribe().wait_for(|is_open| *is_open).await.unwrap();
    }
}

type Handler = Arc<dyn Fn(Seen) -> BoxFuture<'static, Reply> + Send + Sync>;

#[derive(Clone)]
pub struct World {
    pub url: String,
    ledger: Arc<Mutex<HashMap<String, Vec<Seen>>>>,
    idempotency_keys: Arc<Mutex<HashSet<String>>>,
    handlers: Arc<Mutex<HashMap<String, Handler>>>,
}

/// Ends the task that serves the connection, without the noise of a panic.
fn hang_up() -> ! {
    std::panic::resume_unwind(Box::new("hanging up"))
}

impl World {
    /// Until told otherwise, `/script` is the scripted planner and any other route answers with what it was sent.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let world = Self { url, ledger: Arc::default(), idempotency_keys: Arc::default(), handlers: Arc::default() };
        world.answer("script", Reply::scripted);
        let served = world.clone();
        let router = axum::Router::new().fallback(move |request| served.clone().serve(request));
        tokio::spawn(
            axum::serve(listener.tap_io(|connection| connection.set_nodelay(true).unwrap()), router).into_future(),
        );
        world
    }

    async fn serve(self, request: Request) -> Response {
        let (parts, body) = request.into_parts();
        // Its sender died half way, so it is no request.
        let Ok(bytes) = axum::body::to_bytes(body, usize::MAX).await else { hang_up() };
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let (json, target, at) = (
            serde_json::from_str(&text).unwrap_or_default(),
            parts.uri.path_and_query().unwrap().to_string(),
            std::time::Instant::now(),
        );
        let mut seen =
            Seen { method: parts.method.to_string(), target, headers: parts.headers, text, json, earlier: 0, at };
        {
            let mut ledger = self.ledger.lock().unwrap();
            let requests = ledger.entry(seen.route().into()).or_default();
            seen.earlier = requests.len();
            requests.push(seen.clone());
            self.idempotency_keys.lock().unwrap().insert(seen.key().into());
        }
        let handler = self.handlers.lock().unwrap().get(seen.route()).cloned();
        let reply = match handler {
            Some(handler) => handler(seen).await,
            None => Reply::ok(json!({"id": seen.earlier + 1, "got": seen.json})),
        };
        reply.0.unwrap_or_else(|| hang_up())
    }

    pub fn on<F: Future<Output = Reply> + Send + 'static>(
        &self,
        route: &str,
        handler: impl Fn(Seen) -> F + Send + Sync + 'static,
    ) {
        self.handlers.lock().unwrap().insert(route.into(), Arc::new(move |seen| handler(seen).boxed()));
    }

    pub fn answer(&self, route: &str, handler: impl Fn(&Seen) -> Reply + Send + Sync + 'static) {
        self.on(route, move |seen| std::future::ready(handler(&seen)));
    }

    /// The requests that `is_held` picks are in the ledger at once, but get their usual reply only once the gate opens.
    pub fn hold(&self, route: &str, is_held: impl Fn(&Seen) -> bool + Send + Sync + 'static) -> Gate {
        let (gate, usual) = (Gate::default(), self.handlers.lock().unwrap().get(route).cloned());
        let held = gate.clone();
        self.on(route, move |seen| {
            let (gate, usual) = (is_held(&seen).then(|| held.clone()), usual.clone());
            async move {
                futures::future::OptionFuture::from(gate.as_ref().map(Gate::pass)).await;
                if let Some(usual) = usual { usual(seen).await } else { Reply::ok(json!({"id": seen.earlier + 1})) }
            }
        });
        gate
    }

    pub fn seen(&self, route: &str) -> Vec<Seen> {
        self.ledger.lock().unwrap().get(route).cloned().unwrap_or_default()
    }

    pub fn count(&self, route: &str) -> usize {
        self.ledger.lock().unwrap().get(route).map_or(0, Vec::len)
    }

    pub async fn until_count(&self, route: &str, count: usize) {
        eventually!(self.count(route) >= count);
    }

    pub fn has_write(&self, key: &str) -> bool {
        self.idempotency_keys.lock().unwrap().contains(key)
    }

    /// Every request that carried an idempotency key.
    pub fn writes(&self) -> Vec<Seen> {
        self.ledger.lock().unwrap().values().flatten().filter(|seen| !seen.key().is_empty()).cloned().collect()
    }
}
