//! An operation's security schemes, as headers that read secrets.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::{
    document::{entries, items},
    operation::{Operation, snake_case},
};

/// Those of the first alternative that has credentials and can be expressed.
pub(super) fn headers(
    operation: &Operation,
    (api, base_url, bearer): (&str, Option<&str>, Option<&str>),
    notes: &mut BTreeSet<String>,
) -> Result<Map<String, Value>, String> {
    let root = operation.document.root;
    let Some(alternatives) = operation.source.get("security").or(root.get("security")) else {
        let Some(variable) = bearer else {
            notes.insert("Some operations state no security. If they need a token, pass --bearer.".into());
            return Ok(Map::new());
        };
        notes.insert(format!("Set {variable} on the workers to the bearer token."));
        return Ok(Map::from_iter([("Authorization".into(), json!({"env": variable, "prefix": "Bearer "}))]));
    };
    let mut stated: Vec<_> = items(alternatives).collect();
    // A bearer token is the plainest to supply, and no credentials the last resort.
    let is_basic = |name: &String| root["components"]["securitySchemes"][name]["scheme"] == "basic";
    stated.sort_by_key(|schemes| (entries(schemes).next().is_none(), entries(schemes).any(|(name, _)| is_basic(name))));
    let mut first_problem = None;
    for schemes in stated {
        let header = |(name, scopes): (&String, &Value)| {
            let scheme = operation.document.resolve(&root["components"]["securitySchemes"][name])?;
            header((name, scheme), scopes, (operation, api, base_url))
        };
        match entries(schemes).map(header).collect::<Result<Vec<_>, String>>() {
            Ok(headers) => {
                notes.extend(headers.iter().map(|(.., note)| note.clone()));
                return Ok(headers.into_iter().map(|(name, secret, _)| (name, secret)).collect());
            }
            Err(why) => _ = first_problem.get_or_insert(why),
        }
    }
    first_problem.map_or(Ok(Map::new()), Err)
}

/// Its name, its secret, and what the reader has to do for it.
fn header(
    (name, scheme): (&str, &Value),
    scopes: &Value,
    (operation, api, base_url): (&Operation, &str, Option<&str>),
) -> Result<(String, Value, String), String> {
    let variable = |what: &str| snake_case(&format!("{api} {what}")).to_uppercase();
    let plain = |header: &str, prefix: &str, variable: String, holds: &str| {
        let secret =
            if prefix.is_empty() { json!({"env": variable}) } else { json!({"env": variable, "prefix": prefix}) };
        Ok((header.into(), secret, format!("Set {variable} on the workers to {holds}.")))
    };
    let word = |key: &str| scheme[key].as_str().unwrap_or_default();
    let token_url = scheme["flows"]["clientCredentials"]["tokenUrl"].as_str();
    match (word("type"), &*word("scheme").to_lowercase(), word("in"), token_url) {
        ("http", "bearer", ..) => plain("Authorization", "Bearer ", variable("token"), "the bearer token"),
        ("http", "basic", ..) => plain("Authorization", "Basic ", variable("basic"), "`user:password` in base64"),
        ("apiKey", _, "header", _) => plain(word("name"), "", variable(name), "the API key"),
        ("apiKey", _, "cookie", _) => plain("Cookie", &format!("{}=", word("name")), variable(name), "the API key"),
        ("apiKey", ..) => Err(format!("`{name}` puts a key into the URL, which is stored and shown to approvers")),
        ("oauth2", .., Some(token_url)) => {
            let base = operation.base_url(base_url).ok().and_then(|base| url::Url::parse(&format!("{base}/")).ok());
            let token_url = base.and_then(|base| base.join(token_url).ok()).map_or(token_url.into(), String::from);
            let secret = variable("client secret");
            let mut client =
                json!({"token_url": token_url, "client_id": "CLIENT_ID", "client_secret": {"env": secret}});
            let scopes: Vec<_> = items(scopes).filter_map(Value::as_str).collect();
            scopes.first().into_iter().for_each(|_| client["scope"] = scopes.join(" ").into());
            let note = format!("Replace CLIENT_ID with your client's id, and set {secret} on the workers.");
            Ok(("Authorization".into(), json!({"oauth": client}), note))
        }
        ("oauth2" | "openIdConnect", ..) => {
            let holds = format!("an access token; `{name}` has a person sign in, so Leasehold cannot renew it");
            plain("Authorization", "Bearer ", variable("token"), &holds)
        }
        _ => Err(format!("the security scheme `{name}` cannot be expressed as a header")),
    }
}
