//! Access tokens from OAuth's client credentials grant. They live in this process's memory, and nowhere else.

use std::{
    collections::HashMap,
    sync::{
        Arc, LazyLock, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use leasehold_base::{
    fault::{Fault, FaultKind},
    json,
    time::Span,
};
use leasehold_definitions::secret::{ClientAuth, ClientCredentials};
use reqwest::{Method, Request};
use serde_json::Value;
use url::form_urlencoded;

use crate::{
    body::Body,
    http::{self, Client},
};

const TIMEOUT: Span = Span::secs(10);
const MAX_REPLY_BYTES: usize = 64 << 10;
/// Of a token whose lifetime is not stated, and the longest that any is kept.
const LONGEST_LIFE: Duration = Duration::from_secs(3600);
/// A token is renewed this long before it expires, or after four fifths of its life if that is later.
const MARGIN: Duration = Duration::from_secs(60);

pub(crate) struct Token {
    pub value: String,
    renew_at: Instant,
    expires_at: Instant,
    is_refused: AtomicBool,
}

impl Token {
    pub fn refuse(&self) {
        self.is_refused.store(true, Relaxed);
    }

    fn lasts_until(&self, end: Instant) -> bool {
        !self.is_refused.load(Relaxed) && Instant::now() < end
    }
}

#[derive(Default)]
struct Slot {
    token: Mutex<Option<Arc<Token>>>,
    /// Held while a token is fetched, so that many calls cause one request.
    fetching: tokio::sync::Mutex<()>,
}

impl Slot {
    fn token(&self) -> MutexGuard<'_, Option<Arc<Token>>> {
        self.token.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// By a digest of the client and its secret, so a rotated secret gets a new token.
static SLOTS: LazyLock<Mutex<HashMap<String, Arc<Slot>>>> = LazyLock::new(Mutex::default);
static HTTP: LazyLock<std::io::Result<Client>> = LazyLock::new(Client::new);

pub(crate) async fn token(client: &ClientCredentials, secret: &str) -> Result<Arc<Token>, Fault> {
    let key = json::digest(&(client, secret));
    let slot = SLOTS.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
    let good_until = |end: fn(&Token) -> Instant| slot.token().clone().filter(|token| token.lasts_until(end(token)));
    let renew = async {
        let _fetching = match (slot.fetching.try_lock(), good_until(|token| token.expires_at)) {
            (Ok(lock), _) => lock,
            (Err(_), Some(token)) => return Ok(token),
            (Err(_), None) => slot.fetching.lock().await,
        };
        if let Some(token) = good_until(|token| token.renew_at) {
            return Ok(token);
        }
        let token = fetch(client, secret).await?;
        Ok(slot.token().insert(token.into()).clone())
    };
    let renewed = http::within(TIMEOUT, renew).await.or_else(|fault| good_until(|token| token.expires_at).ok_or(fault));
    // The request that needs the token has not been sent, whatever became of this one.
    renewed.map_err(|fault| {
        let kind = if fault.kind == FaultKind::Permanent { fault.kind } else { FaultKind::NotSent };
        let message = format!("no token came from {}: {}", client.token_url.0.authority(), fault.failure.message);
        Fault::new(kind, "token_unavailable", message)
    })
}

async fn fetch(client: &ClientCredentials, secret: &str) -> Result<Token, Fault> {
    let unfit = |why: String| Fault::permanent("token_unavailable", why);
    let (asked_at, http) = (Instant::now(), HTTP.as_ref().map_err(|error| unfit(error.to_string()))?);
    let (request, headers) = request(client, secret);
    let response = http.send(request, headers).await?;
    let status = response.status().as_u16();
    let reply = json::parse(&Body::of(response)?.read_up_to(MAX_REPLY_BYTES).await?).unwrap_or_default();
    let Some(value) = reply["access_token"].as_str().filter(|token| status == 200 && !token.is_empty()) else {
        // Only the error's code is repeated, since the rest may quote the request.
        let code = json::cut(reply["error"].as_str().unwrap_or("and no `access_token`"), 64);
        return Err(http::passing_fault(status, &code, None).unwrap_or_else(|| unfit(format!("HTTP {status} {code}"))));
    };
    let life = lifetime(&reply["expires_in"]);
    let (expires_at, is_refused) = (asked_at + life, AtomicBool::new(false));
    Ok(Token { value: value.into(), renew_at: expires_at - MARGIN.min(life / 5), expires_at, is_refused })
}

fn request(client: &ClientCredentials, secret: &str) -> (Request, Vec<(String, String)>) {
    let header = |name: &str, value: &str| (name.to_owned(), value.to_owned());
    let mut headers =
        vec![header("content-type", "application/x-www-form-urlencoded"), header("accept", "application/json")];
    let mut form = form_urlencoded::Serializer::new(String::new());
    form.append_pair("grant_type", "client_credentials").extend_pairs(&client.params);
    form.extend_pairs(client.scope.iter().map(|scope| ("scope", scope)));
    match client.client_auth {
        ClientAuth::Post => _ = form.append_pair("client_id", &client.client_id).append_pair("client_secret", secret),
        // Each is form-encoded first (RFC 6749, section 2.3.1).
        ClientAuth::Basic => {
            let parts =
                [&client.client_id, secret].map(|it| String::from_iter(form_urlencoded::byte_serialize(it.as_bytes())));
            headers.push(header("authorization", &format!("Basic {}", BASE64_STANDARD.encode(parts.join(":")))));
        }
    }
    let mut request = Request::new(Method::POST, client.token_url.0.clone());
    *request.body_mut() = Some(form.finish().into());
    (request, headers)
}

/// Some providers send the seconds as text.
fn lifetime(expires_in: &Value) -> Duration {
    let stated = json::text(expires_in).parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    stated.map_or(LONGEST_LIFE, |life| life.min(LONGEST_LIFE))
}
