//! Reads a database URL as libpq does. What libpq would refuse is refused, and so is a demand that cannot be met.

use leasehold_base::id::did_you_mean;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::form_urlencoded;

/// The parameters that sqlx reads itself.
const PASSED_ON: &[&str] = &[
    "application_name",
    "dbname",
    "hostaddr",
    "options",
    "password",
    "sslcert",
    "sslkey",
    "sslmode",
    "sslrootcert",
    "user",
    "ssl-ca",
    "ssl-cert",
    "ssl-key",
    "ssl-mode",
    "ssl-root-cert",
    "statement-cache-capacity",
];
/// These only tune a connection, and Leasehold has its own deadlines.
const IGNORED: &[&str] = &[
    "client_encoding",
    "connect_timeout",
    "fallback_application_name",
    "gssdelegation",
    "gsslib",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "krbsrvname",
    "load_balance_hosts",
    "sslcompression",
    "sslnegotiation",
    "sslsni",
    "tcp_user_timeout",
];
/// Each with libpq's variable for it, and those of its values that Leasehold can honour.
const DEMANDS: &[(&str, &str, &[&str])] = &[
    ("target_session_attrs", "PGTARGETSESSIONATTRS", &["any", "primary", "read-write"]),
    ("channel_binding", "PGCHANNELBINDING", &["disable", "prefer"]),
    ("gssencmode", "PGGSSENCMODE", &["disable", "prefer"]),
    ("sslcertmode", "PGSSLCERTMODE", &["allow"]),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", &["TLSv1", "TLSv1.1", "TLSv1.2"]),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", &["TLSv1.3"]),
    ("require_auth", "PGREQUIREAUTH", &[]),
    ("requirepeer", "PGREQUIREPEER", &[]),
    ("sslcrl", "PGSSLCRL", &[]),
    ("sslcrldir", "PGSSLCRLDIR", &[]),
    ("passfile", "", &[]),
    ("service", "", &[]),
    ("sslpassword", "", &[]),
];

pub(crate) struct Servers {
    /// In the order to try them. There is at least one.
    pub options: Vec<PgConnectOptions>,
    /// Pass over a server that cannot be written to.
    pub needs_primary: bool,
}

/// No message quotes a password. `variable` reads the environment.
pub(crate) fn parse(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Servers, String> {
    let rest = ["postgres://", "postgresql://"].iter().find_map(|scheme| url.trim().strip_prefix(scheme));
    let rest = rest.ok_or("it starts with postgres://")?;
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, path) = place.split_at(place.find('/').unwrap_or(place.len()));
    let (user, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    let parameters: Vec<(String, String)> = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    let stated = |name: &str, fallback: &str| {
        let value = parameters.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
        value.or_else(|| variable(fallback)).filter(|value| !value.is_empty())
    };
    check_names(&parameters)?;
    for (name, fallback, honoured) in DEMANDS {
        match stated(name, fallback) {
            Some(_) if honoured.is_empty() => return Err(format!("Leasehold cannot honour `{name}`")),
            Some(value) if !honoured.contains(&value.as_str()) => {
                return Err(format!("Leasehold cannot honour `{name}={value}`; it takes {}", honoured.join(", ")));
            }
            _ => {}
        }
    }

    // The hosts stand with commas between, before the path or in `host` and `port`.
    let lists = [hosts.to_owned(), stated("host", "").unwrap_or_default(), stated("port", "").unwrap_or_default()];
    let lists = lists.each_ref().map(|list| list.split(',').collect::<Vec<_>>());
    let count = lists.iter().map(Vec::len).max().unwrap_or(1);
    if lists.iter().any(|list| ![1, count].contains(&list.len())) {
        return Err("it names another number of ports than of hosts".into());
    }
    let root_cert = stated("sslrootcert", "PGSSLROOTCERT");
    let server = |index: usize| {
        let [authority, host, port] = lists.each_ref().map(|list| list[index.min(list.len() - 1)]);
        let own = parameters.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let own = own.filter(|pair| is_passed_on(pair.0) && *pair != ("sslrootcert", "system"));
        let place = [("host", host), ("port", port)].into_iter().filter(|(_, value)| !value.is_empty());
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(own.chain(place)).finish();
        let options = format!("postgres://{user}{authority}{path}?{query}").parse();
        verifying(options.map_err(|error: sqlx::Error| error.to_string())?, root_cert.as_deref())
    };
    let needs_primary = count > 1 || stated(DEMANDS[0].0, DEMANDS[0].1).is_some_and(|wanted| wanted != "any");
    Ok(Servers { options: (0..count).map(server).collect::<Result<_, _>>()?, needs_primary })
}

fn is_passed_on(name: &str) -> bool {
    PASSED_ON.contains(&name) || name.starts_with("options[")
}

fn check_names(parameters: &[(String, String)]) -> Result<(), String> {
    let known = || [PASSED_ON, IGNORED, &["host", "port"]].concat().into_iter().chain(DEMANDS.iter().map(|it| it.0));
    match parameters.iter().find(|(name, _)| !is_passed_on(name) && !known().any(|known| known == name)) {
        // A `?` in a password that was not escaped makes the rest of the password look like a parameter.
        Some((name, _)) if name.contains('@') => Err("a `?` in a password is written %3F".into()),
        Some((name, _)) => Err(format!("unknown parameter `{name}`{}", did_you_mean(name, known()))),
        None => Ok(()),
    }
}

/// With a root certificate, `require` verifies the server too. The system's own roots vouch only for a host's name.
fn verifying(options: PgConnectOptions, root_cert: Option<&str>) -> Result<PgConnectOptions, String> {
    match (root_cert, options.get_ssl_mode()) {
        (Some("system"), PgSslMode::Prefer | PgSslMode::VerifyFull) => Ok(options.ssl_mode(PgSslMode::VerifyFull)),
        (Some("system"), _) => Err("`sslrootcert=system` goes with `sslmode=verify-full`".into()),
        (Some(_), PgSslMode::Require) => Ok(options.ssl_mode(PgSslMode::VerifyCa)),
        _ => Ok(options),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(url: &str) -> Result<Vec<String>, String> {
        let servers = parse(url, |_| None)?.options;
        Ok(servers.iter().map(|it| format!("{}@{}:{}", it.get_username(), it.get_host(), it.get_port())).collect())
    }

    #[test]
    fn several_hosts_share_the_rest_of_the_url() {
        let expected = Ok(vec!["u@a:1".to_owned(), "u@b:2".into()]);
        assert_eq!(places("postgres://u:p,w@a:1,b:2/db?target_session_attrs=read-write"), expected);
        assert_eq!(places("postgresql:///db?host=a,b&port=1,2&user=u&connect_timeout=3"), expected);
        assert!(places("postgres:///db?host=a,b,c&port=1,2").is_err());
    }

    #[test]
    fn what_is_unknown_or_cannot_be_honoured_is_refused() {
        let refusal = |query: &str| places(&format!("postgres://u@a/db?{query}")).unwrap_err();
        assert_eq!(refusal("sslmod=require"), "unknown parameter `sslmod`; did you mean `sslmode`?");
        assert!(refusal("channel_binding=require").contains("cannot honour `channel_binding=require`"));
        assert!(refusal("target_session_attrs=standby").contains("cannot honour"));
        assert!(!refusal("sslpassword=hunter2").contains("hunter2"));
        assert!(!places("postgres://u:hun?ter2@a/db").unwrap_err().contains("ter2"));
        assert!(parse("postgres://a/db", |name| (name == "PGCHANNELBINDING").then(|| "require".into())).is_err());
    }

    #[test]
    fn a_root_certificate_is_never_ignored_under_require() {
        let mode =
            |query: &str| parse(&format!("postgres://a/db?{query}"), |_| None).unwrap().options[0].get_ssl_mode();
        assert!(matches!(mode("sslmode=require&sslrootcert=ca.pem"), PgSslMode::VerifyCa));
        assert!(matches!(mode("sslmode=require"), PgSslMode::Require));
        assert!(matches!(mode("sslrootcert=system"), PgSslMode::VerifyFull));
    }
}
