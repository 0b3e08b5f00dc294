//! HTTP tools, and how a call's arguments become a request without being able to change where it goes.

use leasehold_base::{file::FileRef, id::FileId, json, word_enum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::{
    rule::{
        Rule,
        scope::{self, Scope},
    },
    secret::{Setting, Settings},
    template::Template,
    url_template::UrlTemplate,
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HttpTool {
    /// GET for a read and POST for a write, unless stated.
    pub method: Option<Method>,
    pub url: UrlTemplate,
    #[serde(default)]
    pub headers: Settings,
    pub encoding: Option<Encoding>,
    /// How a form or a query writes a list of plain values. `repeated`, unless stated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lists: Option<ListStyle>,
    /// The arguments that go into the query whatever the method, if they are given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub query_arguments: Vec<String>,
    /// The arguments that are sent as headers of the same name, if they are given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub header_arguments: Vec<String>,
    /// Sent in place of the other arguments.
    pub body: Option<Template>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Method {
    #[serde(alias = "get")]
    Get,
    #[serde(alias = "post")]
    Post,
    #[serde(alias = "put")]
    Put,
    #[serde(alias = "patch")]
    Patch,
    #[serde(alias = "delete")]
    Delete,
}

word_enum! {
    pub enum Encoding {
        Json,
        Form,
        // A form whose fields may be files.
        Multipart,
        // The bytes of one file.
        Raw,
        // The request has no body, and its arguments go into the query.
        None,
    }
}

word_enum! {
    pub enum ListStyle {
        /// `a=1&a=2`
        Repeated,
        /// `a[0]=1&a[1]=2`
        Indexed,
    }
}

/// How to ask a receiver whether it has a write. It is a GET of `url`, or without one a request to the tool's `app`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lookup {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "UrlTemplate")]
    pub url: Option<UrlTemplate>,
    /// The tool's own headers are sent too, if the lookup goes to the same origin.
    #[serde(default)]
    pub headers: Settings,
    pub found: Rule,
    /// Picks the receipt out of `response`. The whole body, unless stated.
    pub result: Option<Rule>,
}

#[derive(Debug, PartialEq)]
pub struct HttpRequest {
    pub method: Method,
    pub url: Url,
    /// Those that are arguments.
    pub headers: Vec<(String, String)>,
    pub body: Option<HttpBody>,
}

#[derive(Debug, PartialEq)]
pub enum HttpBody {
    /// With its media type.
    Text(&'static str, String),
    Multipart(Vec<(String, Field)>),
    Raw(FileId),
}

#[derive(Debug, PartialEq)]
pub enum Field {
    Text(String),
    Json(String),
    File(FileId),
}

/// Whether Leasehold sets it.
pub(crate) fn is_own_header(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["host", "content-length", "transfer-encoding", "idempotency-key"].contains(&&*name)
        || ["leasehold-", "webhook-"].iter().any(|prefix| name.starts_with(prefix))
}

impl HttpTool {
    /// Each with whether it is set.
    pub(crate) fn keys_after_format_1(&self) -> [(&'static str, bool); 4] {
        [
            ("http.lists", self.lists.is_some()),
            ("http.query_arguments", !self.query_arguments.is_empty()),
            ("http.header_arguments", !self.header_arguments.is_empty()),
            ("http.encoding", !matches!(self.encoding, None | Some(Encoding::Json | Encoding::Form))),
        ]
    }

    pub fn request(&self, is_write: bool, scope: &Scope) -> Result<HttpRequest, String> {
        let method = self.method.unwrap_or(if is_write { Method::Post } else { Method::Get });
        let mut url = self.url.fill(scope)?;
        for (name, value) in &self.headers {
            if matches!(value, Setting::Text(text) if text.render_text(scope)?.contains(char::is_control)) {
                return Err(format!("the header {name} would hold a control character"));
            }
        }
        let arguments = |is_wanted: &dyn Fn(&String) -> bool| {
            let all = scope::or_null(scope, "args").as_object().into_iter().flatten();
            all.filter(|(name, _)| is_wanted(name))
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect::<Value>()
        };
        let headers = header_fields(&arguments(&|name| self.header_arguments.contains(name)))?;
        append_query(&mut url, &form_fields(&arguments(&|name| self.query_arguments.contains(name)), self.lists)?)?;
        let payload = match &self.body {
            Some(body) => body.render(scope)?,
            None => arguments(&|name| {
                let listed = self.query_arguments.iter().chain(&self.header_arguments).map(String::as_str);
                !self.url.placeholders().chain(listed).any(|used| used == name)
            }),
        };
        let body = match (method, self.encoding) {
            (Method::Get, _) | (_, Some(Encoding::None)) => {
                append_query(&mut url, &form_fields(&payload, self.lists)?)?;
                None
            }
            (_, Some(Encoding::Form)) => {
                let form = form_urlencoded::Serializer::new(String::new())
                    .extend_pairs(form_fields(&payload, self.lists)?)
                    .finish();
                Some(HttpBody::Text("application/x-www-form-urlencoded", form))
            }
            (_, Some(Encoding::Multipart)) => Some(HttpBody::Multipart(multipart_fields(&payload)?)),
            (_, Some(Encoding::Raw)) => Some(HttpBody::Raw(only_file(&payload)?)),
            (_, Some(Encoding::Json) | None) => Some(HttpBody::Text("application/json", payload.to_string())),
        };
        Ok(HttpRequest { method, url, headers, body })
    }
}

/// The payload itself, or its one field.
fn only_file(payload: &Value) -> Result<FileId, String> {
    let only_field = || payload.as_object().filter(|fields| fields.len() == 1)?.values().next();
    let file = FileRef::of(payload).or_else(|| FileRef::of(only_field()?));
    file.map(|file| file.id).ok_or_else(|| r#"the body must be one file, written {"$file": ID}"#.into())
}

/// A list repeats its field, an object is a part of JSON, and null is left out.
fn multipart_fields(payload: &Value) -> Result<Vec<(String, Field)>, String> {
    let members = payload.as_object().ok_or("a form is made from an object")?;
    let each = members.iter().flat_map(|(name, value)| {
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(move |value| (name, value))
    });
    let field = |(name, value): (&String, &Value)| match FileRef::of(value) {
        Some(file) => Ok((name.clone(), Field::File(file.id))),
        None if value.get("$file").is_some() => Err(format!("the `$file` of `{name}` is not the id of a file")),
        None if value.is_object() || value.is_array() => Ok((name.clone(), Field::Json(value.to_string()))),
        None => Ok((name.clone(), Field::Text(json::text(value).into()))),
    };
    each.filter(|(_, value)| !value.is_null()).map(field).collect()
}

/// Null is left out.
fn header_fields(arguments: &Value) -> Result<Vec<(String, String)>, String> {
    let given = arguments.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let field = |(name, value): (&String, &Value)| match json::text(value) {
        text if value.is_array() || value.is_object() || text.contains(char::is_control) => {
            Err(format!("`{name}` is a header, so it must be a number or one line of text"))
        }
        text => Ok((name.clone(), text.into_owned())),
    };
    given.map(field).collect()
}

fn append_query(url: &mut Url, fields: &[(String, String)]) -> Result<(), String> {
    // Most servers take the last of two values, so an argument could otherwise override what the definition fixed.
    let base = |name: &str| name.split('[').next().map(str::to_owned);
    if let Some((name, _)) =
        fields.iter().find(|(name, _)| url.query_pairs().any(|(fixed, _)| base(&fixed) == base(name)))
    {
        return Err(format!("`{name}` is already set by the tool's URL"));
    }
    if !fields.is_empty() {
        url.query_pairs_mut().extend_pairs(fields);
    }
    Ok(())
}

/// Anything nested is written `a[b][0]`, and null is left out.
fn form_fields(payload: &Value, lists: Option<ListStyle>) -> Result<Vec<(String, String)>, String> {
    fn add(name: String, value: &Value, is_indexed: bool, fields: &mut Vec<(String, String)>) {
        match value {
            Value::Null => {}
            Value::Object(members) => {
                members.iter().for_each(|(key, member)| add(format!("{name}[{key}]"), member, is_indexed, fields))
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    let has_index = is_indexed || item.is_object() || item.is_array();
                    add(if has_index { format!("{name}[{index}]") } else { name.clone() }, item, is_indexed, fields);
                }
            }
            plain => fields.push((name, json::text(plain).into_owned())),
        }
    }
    let mut fields = Vec::new();
    let members = payload.as_object().ok_or("a query or a form is made from an object")?;
    members.iter().for_each(|(name, value)| add(name.clone(), value, lists == Some(ListStyle::Indexed), &mut fields));
    Ok(fields)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn request(tool: Value, args: Value) -> Result<HttpRequest, String> {
        let tool: HttpTool = serde_json::from_value(tool).map_err(|error| error.to_string())?;
        tool.request(false, &[("args", (&args).into()), ("tenant", (&json!("acme")).into())])
    }

    fn url(template: &str, args: Value) -> Result<String, String> {
        request(json!({"url": template}), args).map(|request| request.url.into())
    }

    #[test]
    fn an_argument_stays_inside_its_segment() {
        let filled = url("http://shop.test/orders/{id}/lines", json!({"id": "../a@b?c#d\\e", "q": "x&y=z"}));
        assert_eq!(filled.unwrap(), "http://shop.test/orders/..%2Fa%40b%3Fc%23d%5Ce/lines?q=x%26y%3Dz");
        for id in ["", ".", ".."] {
            assert!(url("http://shop.test/orders/{id}", json!({"id": id})).is_err());
        }
        assert!(url("http://shop.test/{a}{b}", json!({"a": ".", "b": "."})).is_err());
    }

    #[test]
    fn an_argument_cannot_reach_the_host_the_tenant_or_a_fixed_parameter() {
        for template in ["http://{x}.test/", "http://shop.test{x}/", "http://shop.test:{x}/", "http://{x}@shop.test/"] {
            assert!(url(template, json!({"x": "1"})).is_err(), "{template}");
        }
        assert_eq!(url("http://shop.test/{tenant}", json!({"tenant": "other"})).unwrap(), "http://shop.test/acme");
        assert!(url("http://shop.test/?scope=own", json!({"scope": "all"})).is_err());
    }

    #[test]
    fn an_argument_cannot_add_a_header() {
        let tool = json!({"url": "http://shop.test/", "headers": {"X-Note": "${{ args.note }}"}});
        assert!(request(tool, json!({"note": "a\r\nX-Admin: 1"})).is_err());
    }

    #[test]
    fn a_form_spells_out_nested_values() {
        let tool = json!({"method": "POST", "url": "http://shop.test/", "encoding": "form"});
        let body = request(tool, json!({"a": [1, 2], "b": {"c": "d e"}, "n": null})).unwrap().body.unwrap();
        let form = |text: &str| HttpBody::Text("application/x-www-form-urlencoded", text.into());
        assert_eq!(body, form("a=1&a=2&b%5Bc%5D=d+e"));
        let tool = json!({"method": "POST", "url": "http://shop.test/", "encoding": "form", "lists": "indexed"});
        assert_eq!(request(tool, json!({"a": [1, 2]})).unwrap().body.unwrap(), form("a%5B0%5D=1&a%5B1%5D=2"));
    }
}
