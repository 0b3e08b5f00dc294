//! An app that speaks the protocol itself. It hands each request to the mock world, whose ledger then counts it.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use futures::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream,
    tungstenite::{Error, Message, client::IntoClientRequest},
};
use tokio_util::task::AbortOnDropHandle;

use super::{PATIENCE, Seen, Value, World, json, text};

/// One connection, for a test that plays the app line by line.
pub struct Socket {
    stream: WebSocketStream<MaybeTlsStream<TcpStream>>,
    unread: std::collections::VecDeque<Value>,
}

impl Socket {
    pub async fn open(url: &str, key: &str) -> Result<Self, Error> {
        let mut request = url.into_client_request()?;
        request.headers_mut().insert("authorization", format!("Bearer {key}").parse().unwrap());
        let (stream, _) = tokio_tungstenite::connect_async_with_config(request, None, true).await?;
        Ok(Self { stream, unread: Default::default() })
    }

    /// As the app `shop`, with these further fields of `hello`. Also gives the connection's id.
    pub async fn greet(url: &str, key: &str, mut hello: Value) -> Option<(Self, Value)> {
        let mut socket = Self::open(url, key).await.ok()?;
        (hello["type"], hello["app"]) = (json!("hello"), json!("shop"));
        socket.send(&hello).await;
        let id = socket.next().await?.get("connection")?.clone();
        Some((socket, id))
    }

    pub async fn send(&mut self, line: &impl ToString) {
        let _ = self.stream.send(Message::text(line.to_string())).await;
    }

    /// Gives nothing once the connection has ended.
    pub async fn next(&mut self) -> Option<Value> {
        loop {
            match self.unread.pop_front() {
                Some(line) if line["type"] == "ping" => self.send(&json!({"type": "pong"})).await,
                Some(line) => return Some(line),
                None => match self.stream.next().await?.ok()? {
                    Message::Text(frame) => {
                        self.unread.extend(frame.lines().map(|line| line.parse::<Value>().unwrap()))
                    }
                    _ => return None,
                },
            }
        }
    }

    pub async fn expect(&mut self, kind: &str) -> Value {
        let line = tokio::time::timeout(PATIENCE, self.next()).await.expect("a line comes").expect("it is still open");
        assert_eq!(line["type"], kind, "{line}");
        line
    }

    pub async fn reply(&mut self, request: &Value, status: u16, body: Value) {
        self.send(&reply_to(request, status, body)).await;
    }

    /// Takes the next request for a step, and decides it as the scripted planner does.
    pub async fn plan(&mut self) -> Value {
        let request = self.expect("plan").await;
        self.decide(&request).await;
        request
    }

    pub async fn decide(&mut self, request: &Value) {
        let action = Seen::scripted_action_of(&request["request"]);
        self.reply(request, 200, json!({"action": action, "log_append": request["request"]["observations"]})).await;
    }
}

fn reply_to(request: &Value, status: u16, body: Value) -> Value {
    json!({"type": "reply", "id": request["id"], "ticket": request["ticket"], "status": status, "body": body})
}

/// Reconnects for ever and keeps writes' replies, as an SDK does. Dropping it is the death of its process.
pub struct App(#[expect(dead_code)] AbortOnDropHandle<()>);

/// The tickets of the writes that an app has been sent, until their `ack`.
pub type Tickets = Arc<Mutex<HashMap<String, Option<Value>>>>;

impl App {
    pub fn start(
        world: &World,
        key: &str,
        hello: Value,
        url: impl Fn() -> String + Send + 'static,
        tickets: Tickets,
    ) -> Self {
        let (world, key) = (world.clone(), key.to_owned());
        let http = reqwest::Client::builder().tls_certs_only([]).build().unwrap();
        let serving = async move {
            let (mut running, mut hello) = (tokio::task::JoinSet::new(), hello);
            loop {
                tokio::time::sleep(std::time::Duration::from_millis(50)).await;
                let greeting = tokio::time::timeout(PATIENCE / 20, Socket::greet(&url(), &key, hello.clone())).await;
                let Ok(Some((mut socket, id))) = greeting else { continue };
                hello["replaces"] = id.clone();
                let kept: Vec<_> = tickets.lock().unwrap().values().flatten().cloned().collect();
                for reply in kept {
                    socket.send(&reply).await;
                }
                loop {
                    tokio::select! {
                        line = socket.next() => match line {
                            None => break,
                            Some(line) if line["type"] == "ack" => drop(tickets.lock().unwrap().remove(text(&line["ticket"]))),
                            Some(line) if ["plan", "call", "lookup"].contains(&text(&line["type"])) => {
                                line["ticket"].as_str().map(|ticket| tickets.lock().unwrap().insert(ticket.into(), None));
                                let (asking, id) = (pass_on(http.clone(), world.url.clone(), line), id.clone());
                                running.spawn(async move { (asking.await, id) });
                            }
                            Some(_) => {}
                        },
                        Some(Ok((mut reply, asked_on))) = running.join_next() => {
                            let own = (asked_on == id).then(|| reply.clone());
                            reply["id"] = Value::Null;
                            let late = reply["ticket"].as_str().map(|ticket| tickets.lock().unwrap().insert(ticket.into(), Some(reply.clone())));
                            if let Some(reply) = own.or(late.map(|_| reply)) {
                                socket.send(&reply).await;
                            }
                        }
                    }
                }
            }
        };
        Self(AbortOnDropHandle::new(tokio::spawn(serving)))
    }
}

/// A step goes to `/script`, a call to its tool's name less any `app_`, and a lookup to `/find/KEY`.
async fn pass_on(http: reqwest::Client, world: String, line: Value) -> Value {
    let field = |name: &str| line[name].as_str().unwrap_or_default();
    let request = match field("type") {
        "plan" => http.post(format!("{world}/script")).body(line["request"].to_string()),
        "lookup" => http.get(format!("{world}/find/{}", field("idempotency_key"))),
        _ => http
            .post(format!("{world}/{}", field("tool").trim_start_matches("app_")))
            .header("idempotency-key", field("idempotency_key"))
            .header("leasehold-tenant", field("tenant"))
            .header("leasehold-task", field("task_id"))
            .body(line["arguments"].to_string()),
    };
    match request.send().await {
        Ok(response) => reply_to(&line, response.status().as_u16(), response.json().await.unwrap_or_default()),
        Err(_) => reply_to(&line, 500, Value::Null),
    }
}
