//! The life of one WebSocket, from `hello` until it is closed.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use axum::extract::ws::{CloseFrame, Message, Utf8Bytes, WebSocket, close_code};
use futures::{
    SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use leasehold_base::{fault::Fault, json};
use leasehold_store::AppKey;
use tokio::{
    sync::{Notify, mpsc::Receiver},
    time::{sleep, timeout},
};

use crate::{
    apps::{
        connection::Connection,
        messages::{BadLine, FromApp, Hello, MAX_FRAME_BYTES, ToApp},
    },
    late_reply,
    worker::Worker,
};

const HELLO_WITHIN: Duration = Duration::from_secs(10);
const PING_EVERY_SECS: u32 = 5;
/// An app that is silent for so long gets no new work. Its event loop may only be blocked, so its requests go on.
const SILENT_SECS: u32 = 10;
const DEAD_SECS: u32 = 60;
/// A frame takes no further line once it is this large.
const FULL_FRAME_BYTES: usize = 1 << 20;
/// An app with so many bad lines in one frame is not speaking the protocol.
const MAX_BAD_LINES: usize = 100;
/// A further late reply is passed over, and the app offers it again on its next connection.
const MAX_TICKETS: usize = 20_000;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

struct Session<'a> {
    worker: &'a Arc<Worker>,
    connection: &'a Arc<Connection>,
    /// Counted rather than timed, so that a worker which was frozen blames no app.
    silent_secs: AtomicU32,
    state_changed: Notify,
}

pub(super) async fn serve(worker: &Arc<Worker>, socket: WebSocket, key: AppKey) {
    let (mut sink, mut frames) = socket.split();
    let first = async {
        loop {
            match next_frame(&mut frames).await {
                Ok(Some(frame)) if frame.is_empty() => {}
                other => break other.ok().flatten().unwrap_or_default(),
            }
        }
    };
    let first = timeout(HELLO_WITHIN, first).await.unwrap_or_default();
    let (greeting, rest) = first.split_once('\n').unwrap_or((&first, ""));
    let hello = match greet(greeting, &key) {
        Ok(hello) => hello,
        Err((code, message)) => {
            let refusal = Message::text(json::encode(&ToApp::Error { code, message: &message, id: None }));
            return drop(timeout(FLUSH_TIMEOUT, async { sink.send(refusal).await.and(close(&mut sink).await) }).await);
        }
    };
    let (connection, lines) = Connection::new(key.id, hello);
    let (app, build) = (&*connection.hello.app, connection.hello.build.as_deref());
    connection.tell(&ToApp::Welcome { connection: connection.id });
    if let Err(error) = worker.apps.add(&connection).await {
        tracing::warn!(app, "an app's connection was turned away: {error}");
        return worker.apps.remove(&connection).await;
    }
    tracing::info!(app, build, "an app has connected");
    let session = Session { worker, connection: &connection, silent_secs: 0.into(), state_changed: Notify::new() };
    session.take(rest);
    let mut writing = std::pin::pin!(futures::FutureExt::fuse(write(sink, lines, &connection)));
    let why = tokio::select! {
        _ = &mut writing => "it broke, or the worker closed it",
        () = connection.closed.cancelled() => "the worker closed it",
        why = session.read(&mut frames) => why,
        () = session.ping() => "it was silent for a minute",
        () = session.follow_state() => "it has drained",
    };
    tracing::info!(app, build, "an app's connection has ended: {why}");
    connection.close();
    // Reading on keeps the socket from being reset while the app has yet to read.
    let last_words = async { tokio::join!(writing, frames.count()) };
    let _ = tokio::join!(timeout(FLUSH_TIMEOUT, last_words), worker.apps.remove(&connection));
}

fn greet(line: &str, key: &AppKey) -> Result<Hello, (&'static str, String)> {
    match FromApp::parse(line) {
        Ok(FromApp::Hello(hello)) if key.may_serve(&hello.app) => Ok(hello),
        Ok(FromApp::Hello(hello)) => Err(("forbidden", format!("this key is not for the app `{}`", hello.app))),
        Ok(_) => Err(("malformed", "the first message must be `hello`".into())),
        Err(bad) => Err((bad.code, format!("the first message must be `hello`: {}", bad.message))),
    }
}

/// Gives nothing at the end. A binary frame is read as text, and one of the WebSocket's own as empty.
async fn next_frame(frames: &mut SplitStream<WebSocket>) -> Result<Option<Utf8Bytes>, axum::Error> {
    match frames.next().await.transpose()? {
        None | Some(Message::Close(_)) => Ok(None),
        Some(Message::Ping(_) | Message::Pong(_)) => Ok(Some(Utf8Bytes::default())),
        Some(frame) => frame.into_text().map(Some),
    }
}

async fn write(
    mut sink: SplitSink<WebSocket, Message>,
    mut lines: Receiver<String>,
    connection: &Connection,
) -> Result<(), axum::Error> {
    while let Some(mut frame) =
        tokio::select! { biased; line = lines.recv() => line, () = connection.closed.cancelled() => None }
    {
        while frame.len() < FULL_FRAME_BYTES
            && let Ok(line) = lines.try_recv()
        {
            frame.extend(["\n", &line]);
        }
        sink.send(Message::text(frame)).await?;
    }
    close(&mut sink).await
}

async fn close(sink: &mut SplitSink<WebSocket, Message>) -> Result<(), axum::Error> {
    sink.send(Message::Close(Some(CloseFrame { code: close_code::NORMAL, reason: Utf8Bytes::default() }))).await
}

impl Session<'_> {
    async fn read(&self, frames: &mut SplitStream<WebSocket>) -> &'static str {
        loop {
            match next_frame(frames).await {
                Ok(Some(frame)) => self.take(&frame),
                Ok(None) => return "the app closed it",
                Err(error) => {
                    let message = format!("a frame is text of up to {MAX_FRAME_BYTES} bytes: {error}");
                    let code = if message.contains("too long") { "too_large" } else { "malformed" };
                    self.connection.tell(&ToApp::Error { code, message: &message, id: None });
                    return "it broke";
                }
            }
        }
    }

    fn take(&self, frame: &str) {
        self.silent_secs.store(0, Ordering::Relaxed);
        if std::mem::take(&mut self.connection.state().is_silent) {
            self.state_changed.notify_one();
        }
        let mut bad_lines = 0;
        for line in frame.lines().filter(|line| !line.trim().is_empty()) {
            match FromApp::parse(line) {
                Ok(FromApp::Reply { id, ticket, reply }) => {
                    let unclaimed =
                        if let Some(id) = id { self.connection.deliver(id, Ok(reply)) } else { Some(reply) };
                    let mut state = self.connection.state();
                    if let Some((reply, ticket)) = unclaimed.zip(ticket).filter(|_| state.tickets.len() < MAX_TICKETS) {
                        state.tickets.insert(ticket.clone());
                        tokio::spawn(late_reply::take_from_app(
                            self.worker.clone(),
                            self.connection.clone(),
                            ticket,
                            reply,
                        ));
                    }
                }
                Ok(FromApp::Text { id, text }) => self.connection.speak(id, &text),
                Ok(FromApp::Drain) => {
                    self.connection.state().is_draining = true;
                    self.state_changed.notify_one();
                }
                Ok(FromApp::Hello(_) | FromApp::Other) => {}
                Err(_) if bad_lines == MAX_BAD_LINES => return self.connection.close(),
                Err(bad) => {
                    bad_lines += 1;
                    self.refuse(bad);
                }
            }
        }
    }

    fn refuse(&self, BadLine { code, message, id, ticket }: BadLine) {
        tracing::warn!(app = &*self.connection.hello.app, code, "an app's message was refused");
        self.connection.tell(&ToApp::Error { code, message: &message, id });
        let fault = Fault::uncertain(if code == "too_large" { code } else { "invalid_reply" }, message);
        id.map(|id| self.connection.deliver(id, Err(fault)));
        // Offering it again would not make it any better.
        ticket.iter().for_each(|ticket| self.connection.tell(&ToApp::Ack { ticket }));
    }

    /// Returns once the app is taken for dead.
    async fn ping(&self) {
        for second in 1.. {
            sleep(Duration::from_secs(1)).await;
            if second % PING_EVERY_SECS == 0 {
                self.connection.tell(&ToApp::Ping);
            }
            match self.silent_secs.fetch_add(1, Ordering::Relaxed) + 1 {
                DEAD_SECS => return,
                SILENT_SECS => {
                    self.connection.state().is_silent = true;
                    self.state_changed.notify_one();
                }
                _ => {}
            }
        }
    }

    /// Returns once the app has drained.
    async fn follow_state(&self) {
        let mut has_said_so = false;
        while !self.connection.state().is_draining {
            tokio::select! {
                () = self.state_changed.notified() => self.worker.apps.note_change().await,
                () = self.worker.draining.cancelled(), if !has_said_so => {
                    self.connection.tell(&ToApp::Leaving);
                    has_said_so = true;
                }
            }
        }
        tokio::join!(self.connection.until_idle(), self.worker.apps.note_change());
    }
}
