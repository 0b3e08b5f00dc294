//! Accepts connections, and closes those whose client is too slow.

use std::{
    io,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::{
    extract::connect_info::Connected,
    serve::{IncomingStream, Listener},
};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, Sleep, sleep},
};

/// Longer than proxies keep an unused connection, so that they close it first.
const IDLE: Duration = Duration::from_secs(660);
/// A connection past the limit is only kept to be told so.
const OVER_LIMIT: Duration = Duration::from_secs(1);
const TOO_SLOW: &[u8] = b"HTTP/1.1 408 Request Timeout\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

pub(crate) struct Acceptor {
    listener: TcpListener,
    places: Arc<Semaphore>,
    patience: Duration,
}

/// What a request knows of its connection.
#[derive(Clone)]
pub(crate) struct Peer {
    pub is_over_limit: bool,
    /// How many of its requests are being handled. The client owes nothing meanwhile.
    handling: Arc<AtomicUsize>,
}

pub(crate) struct Handling(Arc<AtomicUsize>);

pub(crate) struct Connection {
    stream: TcpStream,
    peer: Peer,
    patience: Duration,
    /// When the headers that are arriving began to.
    headers_began: Option<Instant>,
    last_write: Instant,
    read_timer: Pin<Box<Sleep>>,
    /// Set while the client takes nothing.
    write_timer: Option<Pin<Box<Sleep>>>,
    _place: Option<OwnedSemaphorePermit>,
}

impl Acceptor {
    pub fn new(listener: TcpListener, max_connections: usize, patience: Duration) -> Self {
        Self { listener, places: Semaphore::new(max_connections).into(), patience }
    }
}

impl Listener for Acceptor {
    type Io = Connection;
    type Addr = std::net::SocketAddr;

    async fn accept(&mut self) -> (Connection, Self::Addr) {
        let (stream, address) = Listener::accept(&mut self.listener).await;
        let _ = stream.set_nodelay(true);
        let (place, now) = (self.places.clone().try_acquire_owned().ok(), Instant::now());
        let patience = if place.is_some() { self.patience } else { OVER_LIMIT };
        let connection = Connection {
            stream,
            peer: Peer { is_over_limit: place.is_none(), handling: Arc::default() },
            patience,
            headers_began: Some(now),
            last_write: now,
            read_timer: Box::pin(sleep(patience)),
            write_timer: None,
            _place: place,
        };
        (connection, address)
    }

    fn local_addr(&self) -> io::Result<Self::Addr> {
        self.listener.local_addr()
    }
}

impl Connected<IncomingStream<'_, Acceptor>> for Peer {
    fn connect_info(incoming: IncomingStream<'_, Acceptor>) -> Self {
        incoming.io().peer.clone()
    }
}

impl Peer {
    pub fn handle(&self) -> Handling {
        self.handling.fetch_add(1, Ordering::Relaxed);
        Handling(self.handling.clone())
    }
}

impl Drop for Handling {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut self.stream).poll_read(cx, buffer);
        if self.peer.handling.load(Ordering::Relaxed) > 0 {
            (self.headers_began, self.last_write) = (None, Instant::now());
            return read;
        }
        if read.is_ready() {
            self.headers_began.get_or_insert_with(Instant::now);
            return read;
        }
        let deadline = self.headers_began.map_or(self.last_write + IDLE, |began| began + self.patience);
        if self.read_timer.deadline() != deadline {
            self.read_timer.as_mut().reset(deadline);
        }
        ready!(self.read_timer.as_mut().poll(cx));
        if self.headers_began.is_some() {
            let _ = self.stream.try_write(TOO_SLOW);
        }
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncWrite for Connection {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[io::IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(cx, slices);
        (self.headers_began, self.last_write) = (None, Instant::now());
        if written.is_ready() {
            self.write_timer = None;
            return written;
        }
        let patience = self.patience;
        ready!(self.write_timer.get_or_insert_with(|| Box::pin(sleep(patience))).as_mut().poll(cx));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
