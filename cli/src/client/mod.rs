//! The commands that are clients of the HTTP API, and what they share.

pub mod agent;
mod bulk;
mod bulk_action;
pub mod chat;
pub mod definitions;
pub mod file;
pub mod gateway;
mod interactive;
pub mod mcp;
pub mod policy;
pub mod reports;
pub mod review;
mod review_filter;
pub mod review_output;
pub mod schedule;
pub mod task;
mod task_filter;
pub mod task_output;
pub mod thread;
mod transcript;
pub mod watch;

use std::time::Duration;

use anyhow::{Context, Result, bail};
use leasehold_api::Problem;
use leasehold_base::{
    id::{Tag, Tenant, UserName},
    time::{Span, Time},
};
use leasehold_definitions::budget::Budget;
use leasehold_wire::page::Page;
use reqwest::{Method, RequestBuilder, Response};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{dev_folder, output};

#[derive(clap::Args)]
pub struct Connection {
    #[command(flatten)]
    api: ApiAddress,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct ApiAddress {
    /// The API. Without it and a key, a `leasehold dev` that runs in this folder or one above is used, or else
    /// http://127.0.0.1:8080
    #[arg(long, global = true, env = "LEASEHOLD_URL")]
    url: Option<String>,
    #[arg(long, global = true, env = "LEASEHOLD_API_KEY", hide_env_values = true, value_name = "KEY")]
    api_key: Option<String>,
}

impl ApiAddress {
    pub fn client(&self) -> Result<Client> {
        // The key of a `dev` is only ever sent to that `dev`.
        let dev = dev_folder::find_running()
            .filter(|dev| self.url.as_ref().is_none_or(|url| url.trim_end_matches('/') == dev.url));
        let url = self
            .url
            .clone()
            .or(dev.as_ref().map(|dev| dev.url.clone()))
            .unwrap_or_else(|| "http://127.0.0.1:8080".into());
        let key = self.api_key.clone().or(dev.map(|dev| dev.key));
        Client::new(
            &url,
            key.context("no `leasehold dev` is running in this folder, and LEASEHOLD_API_KEY is not set")?,
        )
    }
}

impl Connection {
    pub fn client(&self) -> Result<Client> {
        self.api.client()
    }

    /// Prints the value as JSON if that was asked for, and for people if not.
    fn print<T: Serialize>(&self, value: &T, for_people: impl FnOnce(&T)) {
        if self.json { output::json(value) } else { for_people(value) }
    }
}

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
    key: String,
}

/// The API could not be reached or could not reach its database, so the same request may work later.
#[derive(Debug)]
pub struct Unavailable(String);

impl std::fmt::Display for Unavailable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Unavailable {}

fn http_client(wait: Duration) -> reqwest::Result<reqwest::Client> {
    let builder = reqwest::Client::builder().connect_timeout(Duration::from_secs(10));
    builder.read_timeout(wait + Duration::from_secs(60)).build()
}

impl Client {
    /// Always under an idempotency key, so that a request whose reply was lost can be sent again.
    async fn post_idempotent<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
        key: Option<Tag>,
    ) -> Result<T> {
        let key = text(key).unwrap_or_else(|| uuid::Uuid::now_v7().to_string());
        let send = || self.send(self.request(Method::POST, path).header("idempotency-key", &key).json(body));
        match send().await {
            Err(error) if error.is::<Unavailable>() => tokio::time::sleep(Duration::from_millis(500)).await,
            answered => return answered,
        }
        send().await
    }

    pub fn new(url: &str, key: String) -> Result<Self> {
        if !reqwest::Url::parse(url).is_ok_and(|url| url.scheme().starts_with("http")) {
            bail!("the API's URL looks like http://127.0.0.1:8080");
        }
        Ok(Self { http: http_client(Duration::ZERO)?, url: url.trim_end_matches('/').into(), key })
    }

    /// For requests that the API may hold open for so long.
    pub fn patient(self, wait: Span) -> Result<Self> {
        Ok(Self { http: http_client(wait.get())?, ..self })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).bearer_auth(self.key.trim())
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(self.request(Method::GET, path)).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.send(self.request(Method::POST, path).json(body)).await
    }

    pub async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        self.respond(request).await?.json().await.context("the API's reply cannot be read")
    }

    pub async fn respond(&self, request: RequestBuilder) -> Result<Response> {
        let unreachable = |error: reqwest::Error| {
            Unavailable(format!("cannot reach the API at {}: {}", self.url, anyhow::Error::from(error).root_cause()))
        };
        let response = request.send().await.map_err(unreachable)?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let problem = response.json::<Problem>().await;
        let said = problem.map_or_else(
            |_| format!("the API answered {status}"),
            |problem| format!("{} ({})", problem.detail, problem.code),
        );
        if matches!(status.as_u16(), 502..=504) { bail!(Unavailable(said)) } else { bail!(said) }
    }

    /// Follows the cursor until it has `limit` items or the list ends.
    pub async fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        filter: &impl Serialize,
        limit: usize,
    ) -> Result<Page<T>> {
        let mut all = Page { items: Vec::new(), next_cursor: None };
        loop {
            let paging =
                [("limit", Some((limit - all.items.len()).min(1000).to_string())), ("cursor", all.next_cursor)];
            let page: Page<T> = self.send(self.request(Method::GET, path).query(filter).query(&paging)).await?;
            all.items.extend(page.items);
            all.next_cursor = page.next_cursor;
            if all.next_cursor.is_none() || all.items.len() >= limit {
                return Ok(all);
            }
        }
    }
}

/// JSON as it is typed, `@FILE` for a file of it, or `-` for standard input.
pub fn json_argument(text: &str) -> Result<Value, String> {
    let text = match text.strip_prefix('@') {
        Some(path) => std::fs::read_to_string(path).map_err(|error| format!("cannot read {path}: {error}"))?,
        None if text == "-" => std::io::read_to_string(std::io::stdin()).map_err(|error| error.to_string())?,
        None => text.into(),
    };
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("not JSON ({error}); text goes in double quotes"))
}

pub fn budget_argument(text: &str) -> Result<Budget, String> {
    serde_json::from_value(json_argument(text)?).map_err(|error| error.to_string())
}

pub fn time_argument(text: &str) -> Result<Time, &'static str> {
    text.parse().map_err(|_| "expected a time in RFC 3339, such as 2030-01-01T00:00:00Z")
}

/// A time, or how long ago.
pub fn past_argument(text: &str) -> Result<Time, &'static str> {
    let ago = |span: Span| (Time::from(std::time::SystemTime::now()) - span.get()).max(Time::UNIX_EPOCH);
    (text.parse().ok().or_else(|| text.parse().ok().map(ago)))
        .ok_or("expected how long ago, such as 2h, or a time in RFC 3339, such as 2030-01-01T00:00:00Z")
}

fn note_more<T>(page: &Page<T>) {
    if page.next_cursor.is_some() {
        eprintln!("There are more: raise --limit to see them.");
    }
}

fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

pub fn user_path(tenant: &Tenant, user: &UserName) -> String {
    format!("/v1/tenants/{tenant}/users/{}", user.replace('#', "%23"))
}
