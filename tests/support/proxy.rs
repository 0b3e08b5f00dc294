//! A TCP proxy that breaks the link to Postgres or RabbitMQ in the ways that networks do.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use reqwest::Url;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::watch,
};

use super::{Gate, PATIENCE};

#[derive(Clone, Copy, Default)]
struct Faults {
    /// Connections are closed, and new ones too.
    is_cut: bool,
    /// Connections with a lower number carry nothing, and stay open.
    silent_below: usize,
    /// What the server sends is held back.
    is_deaf: bool,
    /// Added in each direction.
    delay: Duration,
    connections: usize,
}

/// What happens to the request that springs a trap. One that loses a reply waits for the commit of what it has matched.
#[derive(Clone, Copy, PartialEq)]
pub enum Trap {
    /// It never arrives, and the connection stays open.
    Swallow,
    /// It takes effect, and its reply never comes.
    WithholdReply,
    /// It takes effect, and the connection is closed in place of its reply.
    LoseReply,
    /// It takes effect, and its reply comes this late.
    DelayReply(Duration),
}

struct Armed {
    /// Springs on a connection once it has sent each of these, in order.
    texts: Vec<&'static str>,
    trap: Trap,
    sprung: Gate,
}

#[derive(Clone)]
pub struct Proxy {
    /// The service's URL, leading through the proxy.
    pub url: String,
    faults: watch::Sender<Faults>,
    armed: Arc<Mutex<Option<Armed>>>,
    upstream: Arc<Mutex<String>>,
}

impl Proxy {
    pub async fn before(service: &str) -> Self {
        let (mut url, listener) = (Url::parse(service).unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let proxy =
            Self { url: url.into(), faults: watch::Sender::default(), armed: Arc::default(), upstream: Arc::default() };
        proxy.lead_to(service);
        let serving = proxy.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(serving.clone().carry(client, serving.upstream.lock().unwrap().clone()));
            }
        });
        proxy
    }

    /// For new connections.
    pub fn lead_to(&self, service: &str) {
        let url = Url::parse(service).unwrap();
        *self.upstream.lock().unwrap() = format!("{}:{}", url.host_str().unwrap(), url.port().unwrap());
    }

    pub fn cut(&self) {
        self.faults.send_modify(|faults| faults.is_cut = true);
    }

    /// Existing connections go silent. New ones work.
    pub fn silence_existing(&self) {
        self.faults.send_modify(|faults| faults.silent_below = faults.connections + 1);
    }

    /// All connections go silent, new ones too.
    pub fn stall(&self) {
        self.faults.send_modify(|faults| faults.silent_below = usize::MAX);
    }

    pub fn hold_replies(&self) {
        self.faults.send_modify(|faults| faults.is_deaf = true);
    }

    pub fn delay(&self, delay: Duration) {
        self.faults.send_modify(|faults| faults.delay = delay);
    }

    /// What was held back now arrives.
    pub fn mend(&self) {
        self.faults.send_modify(|faults| *faults = Faults { connections: faults.connections, ..Faults::default() });
    }

    pub fn connections(&self) -> usize {
        self.faults.borrow().connections
    }

    pub fn open_connections(&self) -> usize {
        self.faults.receiver_count()
    }

    /// The future ends once the trap has sprung.
    pub fn arm(&self, texts: &[&'static str], trap: Trap) -> impl Future<Output = ()> + use<> {
        let sprung = Gate::default();
        *self.armed.lock().unwrap() = Some(Armed { texts: texts.into(), trap, sprung: sprung.clone() });
        async move { tokio::time::timeout(PATIENCE, sprung.pass()).await.expect("the trap springs") }
    }

    async fn carry(self, mut client: TcpStream, upstream: String) -> std::io::Result<()> {
        self.faults.send_modify(|faults| faults.connections += 1);
        let (mut faults, number) = (self.faults.subscribe(), self.connections());
        let mut server = TcpStream::connect(upstream).await?;
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        let (mut up, mut down, mut matched) = (vec![0; 1 << 16], vec![0; 1 << 16], 0);
        loop {
            let Faults { is_cut, silent_below, is_deaf, delay, .. } = *faults.borrow_and_update();
            if is_cut {
                return Ok(());
            }
            let is_silent = number < silent_below;
            tokio::select! {
                _ = faults.changed() => {}
                read = client.read(&mut up), if !is_silent => match &up[..read?] {
                    [] => return Ok(()),
                    request => match self.springs(request, &mut matched) {
                        None => pass_on(request, &mut server, delay).await?,
                        Some(Armed { trap: Trap::DelayReply(delay), sprung, .. }) => {
                            server.write_all(request).await?;
                            tokio::time::sleep(delay).await;
                            sprung.open();
                        }
                        Some(armed @ Armed { trap: Trap::Swallow, .. }) => return spring(armed, client).await,
                        Some(armed) => {
                            let reply = exchange(request, &mut server).await?;
                            if has_missed(&reply) {
                                matched = 0;
                            } else if reply.ends_with(IDLE) {
                                return spring(armed, client).await;
                            }
                            *self.armed.lock().unwrap() = Some(armed);
                            client.write_all(&reply).await?;
                        }
                    },
                },
                read = server.read(&mut down), if !is_silent && !is_deaf => match &down[..read?] {
                    [] => return Ok(()),
                    reply => pass_on(reply, &mut client, delay).await?,
                },
            }
        }
    }

    fn springs(&self, request: &[u8], matched: &mut usize) -> Option<Armed> {
        let mut armed = self.armed.lock().unwrap();
        let Some(Armed { texts, .. }) = &*armed else {
            *matched = 0;
            return None;
        };
        *matched +=
            usize::from(texts.get(*matched).is_some_and(|next| String::from_utf8_lossy(request).contains(next)));
        armed.take_if(|armed| *matched == armed.texts.len())
    }
}

async fn pass_on(bytes: &[u8], to: &mut TcpStream, delay: Duration) -> std::io::Result<()> {
    if !delay.is_zero() {
        tokio::time::sleep(delay).await;
    }
    to.write_all(bytes).await
}

/// Postgres ends a reply with "ready for query", and says there whether a transaction is still open.
const IDLE: &[u8] = b"Z\0\0\0\x05I";

async fn exchange(request: &[u8], server: &mut TcpStream) -> std::io::Result<Vec<u8>> {
    server.write_all(request).await?;
    let mut reply = Vec::new();
    while !reply.split_last().is_some_and(|(_, rest)| rest.ends_with(&IDLE[..5])) {
        if server.read_buf(&mut reply).await? == 0 {
            return Err(std::io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(reply)
}

/// A batch skips a task that is locked, as by a heartbeat. Its one row is then an empty array, and the worker tries again.
fn has_missed(reply: &[u8]) -> bool {
    let reply = String::from_utf8_lossy(reply);
    reply.contains("D\0\0\0\x16\0\x01\0\0\0\x0c\0\0\0\0") || reply.contains("ROLLBACK\0")
}

async fn spring(Armed { trap, sprung, .. }: Armed, mut client: TcpStream) -> std::io::Result<()> {
    sprung.open();
    if trap != Trap::LoseReply {
        tokio::io::copy(&mut client, &mut tokio::io::sink()).await?;
    }
    Ok(())
}
