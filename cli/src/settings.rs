//! The flags that several commands share.

use std::time::Duration;

use anyhow::{Context, Result};
use leasehold_api::{OidcSettings, TenantSource};
use leasehold_base::{
    id::{Name, Tenant},
    time::Span,
};
use leasehold_broker::{Broker, Relay};
use leasehold_store::{Address, Storage, Store};

/// The flag, else its `LEASEHOLD_` variable, else the variable that hosting platforms set.
fn or_plain(flag: Option<&String>, variable: &str) -> Option<String> {
    flag.cloned().or_else(|| std::env::var(variable).ok()).filter(|url| !url.is_empty())
}

// URLs are parsed after the flags are, since clap's own error would show a password.
#[derive(clap::Args)]
pub struct Database {
    /// Postgres, as postgres://user:password@host/database. DATABASE_URL is read too
    #[arg(long, env = "LEASEHOLD_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: Option<String>,
}

impl Database {
    pub fn stated(&self) -> Result<Option<Address>> {
        Ok(or_plain(self.database_url.as_ref(), "DATABASE_URL").map(|url| url.parse()).transpose()?)
    }

    pub fn address(&self) -> Result<Address> {
        self.stated()?.context("no database is given: set LEASEHOLD_DATABASE_URL, or pass --database-url")
    }

    /// A role waits for its database for ever. A command that a person or a job waits for does not.
    pub async fn reachable(&self) -> Result<Address> {
        let address = self.address()?;
        match tokio::time::timeout(Duration::from_secs(30), address.wait_until_up()).await {
            Ok(up) => Ok(up.map(|()| address)?),
            Err(_) => anyhow::bail!("cannot reach Postgres at {address}"),
        }
    }
}

#[derive(clap::Args)]
pub struct Payloads {
    /// Encrypts what is stored: 32 bytes in base64. While keys change, several with commas between, the newest first
    #[arg(long, env = "LEASEHOLD_ENCRYPTION_KEY", hide_env_values = true, value_name = "KEY")]
    encryption_key: Option<String>,
    /// Where files are kept, as s3://bucket/prefix or file:///folder. In Postgres, unless stated
    #[arg(long, env = "LEASEHOLD_FILES_URL", value_name = "URL")]
    files_url: Option<String>,
}

impl Payloads {
    pub fn storage(&self) -> Result<Storage> {
        let bucket = self.files_url.as_deref().filter(|url| !url.is_empty()).map(str::parse).transpose()?;
        Ok(Storage { keys: self.encryption_key.as_deref().unwrap_or_default().parse()?, bucket })
    }
}

#[derive(clap::Args)]
pub struct Services {
    #[command(flatten)]
    pub database: Database,
    #[command(flatten)]
    pub payloads: Payloads,
    /// The most connections that this process keeps to Postgres. A worker's heartbeats take one of them
    #[arg(long, env = "LEASEHOLD_DATABASE_CONNECTIONS", default_value_t = 10, value_parser = clap::value_parser!(u16).range(2..))]
    database_connections: u16,
    /// RabbitMQ, as amqp://user:password@host/vhost; several nodes with commas between. AMQP_URL is read too.
    /// Without it, work is found by polling
    #[arg(long, env = "LEASEHOLD_AMQP_URL", hide_env_values = true, value_name = "URL")]
    amqp_url: Option<String>,
    /// Goes before every RabbitMQ name
    #[arg(long, env = "LEASEHOLD_NAMESPACE", default_value = "leasehold")]
    namespace: Name,
}

impl Services {
    pub fn broker(&self) -> Result<Option<Broker>> {
        Ok(or_plain(self.amqp_url.as_ref(), "AMQP_URL")
            .map(|urls| Broker::new(&urls, self.namespace.clone()))
            .transpose()?)
    }

    /// Waits for the database. The broker is connected to in the background.
    pub async fn open(&self, address: Address) -> Result<(Store, Relay)> {
        open(address, self.database_connections.into(), self.broker()?, self.payloads.storage()?).await
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "OpenID Connect")]
pub struct Oidc {
    /// The provider, exactly as its tokens name it
    #[arg(long, env = "LEASEHOLD_OIDC_ISSUER", value_name = "URL")]
    oidc_issuer: Option<String>,
    /// Take bearer tokens that are for this audience
    #[arg(long, env = "LEASEHOLD_OIDC_AUDIENCE", requires = "oidc_issuer")]
    oidc_audience: Option<String>,
    /// Offer sign-in to the console as this client
    #[arg(long, env = "LEASEHOLD_OIDC_CLIENT_ID", requires = "oidc_issuer")]
    oidc_client_id: Option<String>,
    #[arg(long, env = "LEASEHOLD_OIDC_CLIENT_SECRET", hide_env_values = true, requires = "oidc_client_id")]
    oidc_client_secret: Option<String>,
    /// The claim that holds the user's name. Users must not be able to change it themselves
    #[arg(long, env = "LEASEHOLD_OIDC_USER_CLAIM", default_value = "sub")]
    oidc_user_claim: String,
    /// Take an `email` that the provider does not mark as verified or not. Only if its users cannot choose their own
    #[arg(long, env = "LEASEHOLD_OIDC_TRUST_EMAIL", requires = "oidc_issuer")]
    oidc_trust_email: bool,
    /// The claim that holds the tenant's name
    #[arg(long, env = "LEASEHOLD_OIDC_TENANT_CLAIM", default_value = "tenant")]
    oidc_tenant_claim: String,
    /// The tenant of everyone from this provider, in place of a claim
    #[arg(long, env = "LEASEHOLD_OIDC_TENANT", requires = "oidc_issuer")]
    oidc_tenant: Option<Tenant>,
}

impl Oidc {
    pub fn settings(self) -> Option<OidcSettings> {
        Some(OidcSettings {
            issuer: self.oidc_issuer?,
            audience: self.oidc_audience,
            client_id: self.oidc_client_id,
            client_secret: self.oidc_client_secret,
            user_claim: self.oidc_user_claim,
            trusts_email: self.oidc_trust_email,
            tenant: self.oidc_tenant.map_or(TenantSource::Claim(self.oidc_tenant_claim), TenantSource::Fixed),
        })
    }
}

pub async fn open(
    address: Address,
    connections: usize,
    broker: Option<Broker>,
    storage: Storage,
) -> Result<(Store, Relay)> {
    let (store, committed) = Store::open(address, connections, broker.is_some(), Some(storage)).await?;
    Ok((store.clone(), Relay::start(store, broker, committed)))
}

pub fn duration(text: &str) -> Result<Duration, String> {
    text.parse().map(Span::get)
}

/// For a pause between tries, which must not become a busy loop.
pub fn pause(text: &str) -> Result<Duration, String> {
    at_least(text, Span::millis(1))
}

/// A shorter lease could not be renewed in time across a network.
pub fn lease(text: &str) -> Result<Duration, String> {
    at_least(text, Span::millis(200))
}

fn at_least(text: &str, least: Span) -> Result<Duration, String> {
    Some(duration(text)?).filter(|stated| *stated >= least.get()).ok_or_else(|| format!("the least is {least}"))
}
