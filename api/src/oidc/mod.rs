//! OpenID Connect: bearer tokens for the API, and sign-in to the console.
//!
//! A token only says who someone is. Their rights are the grants stored here, since a task must be able to check its
//! owner's long after any token has expired.

pub(crate) mod provider;
pub(crate) mod sign_in;

use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation, errors::ErrorKind};
use leasehold_base::{
    id::{Tenant, UserName},
    json,
};
use serde_json::Value;

use self::provider::{Cached, Http, Provider, Rejected};

/// What is asked of the provider when a person signs in.
pub(crate) const SCOPES: [&str; 3] = ["openid", "profile", "email"];

#[derive(Clone)]
pub struct OidcSettings {
    pub issuer: String,
    /// What a bearer token must be for. Without it, none is taken.
    pub audience: Option<String>,
    /// Without it, the console offers sign-in by key only.
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub user_claim: String,
    /// Take an email address that the provider says nothing about as verified.
    pub trusts_email: bool,
    pub tenant: TenantSource,
}

/// Whom a token names.
pub(crate) struct Identity {
    pub tenant: Tenant,
    pub user: UserName,
    /// So for an address. Two subjects that differ in case are two people.
    pub ignores_case: bool,
    /// The name is an address that nothing says is verified.
    pub is_on_trust: bool,
}

#[derive(Clone)]
pub enum TenantSource {
    Claim(String),
    Fixed(Tenant),
}

pub(crate) struct Oidc {
    pub settings: OidcSettings,
    http: Http,
    provider: Cached,
}

impl Oidc {
    pub fn new(settings: OidcSettings) -> reqwest::Result<Self> {
        let http = Http::new()?;
        Ok(Self { provider: Cached::new(settings.issuer.clone(), http.clone()), settings, http })
    }

    /// Who a signed token for one of these audiences names.
    pub async fn verify(&self, token: &str, audiences: &[&str]) -> Result<Identity, Rejected> {
        self.identify(&self.claims(token, audiences).await?)
    }

    async fn claims(&self, token: &str, audiences: &[&str]) -> Result<Value, Rejected> {
        let header = jsonwebtoken::decode_header(token).map_err(unfit)?;
        let key_in = |provider: &Provider| match (&header.kid, &provider.keys.keys[..]) {
            (Some(id), _) => provider.keys.find(id).cloned(),
            (None, [only]) => Some(only.clone()),
            (None, _) => None,
        };
        let key = match key_in(&*self.provider.known().await?) {
            Some(key) => key,
            None => {
                key_in(&*self.provider.fresh().await?).ok_or(Rejected::Invalid("its key is not the issuer's".into()))?
            }
        };
        // The algorithm follows from the key. With a published secret, anyone could sign.
        let key = DecodingKey::from_jwk(&key).map_err(unfit)?;
        if key.family() == AlgorithmFamily::Hmac {
            return Err(Rejected::Invalid("it is not signed with a private key".into()));
        }
        let mut validation = Validation::new_for_family(key.family());
        validation.set_issuer(&[&self.settings.issuer]);
        validation.set_audience(audiences);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        (validation.validate_nbf, validation.leeway) = (true, 10);
        Ok(jsonwebtoken::decode::<Value>(token, &key, &validation).map_err(unfit)?.claims)
    }

    fn identify(&self, claims: &Value) -> Result<Identity, Rejected> {
        fn name<T: std::str::FromStr>(claims: &Value, claim: &str) -> Result<T, Rejected> {
            claims[claim]
                .as_str()
                .and_then(|name| name.parse().ok())
                .ok_or_else(|| Rejected::Invalid(format!("its `{claim}` claim is missing or no valid name")))
        }
        // Some providers let anyone state any address, and some write the flag as text. Entra has a claim of its own.
        let flag = claims.get("email_verified").or(claims.get("xms_edov"));
        let is_verified = flag.is_some_and(|flag| ["true", "1"].contains(&&*json::text(flag).to_ascii_lowercase()));
        let user_claim = &self.settings.user_claim;
        let is_on_trust = user_claim == "email" && claims["email"].is_string() && !is_verified;
        if is_on_trust && (flag.is_some() || !self.settings.trusts_email) {
            let hint = if flag.is_none() { "; see `--oidc-trust-email`" } else { "" };
            return Err(Rejected::Invalid(format!("its email address is not verified{hint}")));
        }
        let tenant = match &self.settings.tenant {
            TenantSource::Claim(claim) => name(claims, claim)?,
            TenantSource::Fixed(tenant) => tenant.clone(),
        };
        let user: UserName = name(claims, user_claim)?;
        Ok(Identity { tenant, ignores_case: user_claim != "sub" && user.contains('@'), user, is_on_trust })
    }
}

/// In a few words that whoever holds the token can act on.
fn unfit(error: jsonwebtoken::errors::Error) -> Rejected {
    Rejected::Invalid(match error.kind() {
        ErrorKind::ExpiredSignature => "it has expired".into(),
        ErrorKind::ImmatureSignature => "it is not valid yet".into(),
        ErrorKind::InvalidAudience => "it is for another audience".into(),
        ErrorKind::InvalidIssuer => "it is from another issuer".into(),
        ErrorKind::InvalidSignature => "its signature is wrong".into(),
        _ => error.to_string(),
    })
}
