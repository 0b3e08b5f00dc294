//! An operation's parameters and body, as a tool's arguments and its `http`.

use serde_json::{Map, Value, json};

use super::{
    document::{entries, items, summary_of},
    operation::Operation,
    schema::Converter,
};
use crate::built_in::file_schema;
use crate::http::is_own_header;

const MULTIPART: &str = "multipart/form-data";

/// Makes a file of each string that stands for bytes.
fn take_files(schema: &mut Value) {
    match schema {
        Value::Object(fields) if fields.get("format").is_some_and(|it| it == "binary") => {
            let description = fields.shift_remove("description");
            *schema = file_schema();
            description.into_iter().for_each(|description| schema["description"] = description);
        }
        Value::Object(fields) => fields.values_mut().for_each(take_files),
        Value::Array(items) => items.iter_mut().for_each(take_files),
        _ => {}
    }
}

/// A URL fills these from the task, so a parameter of such a name needs another.
const TAKEN_IN_URLS: [&str; 3] = ["tenant", "user", "idempotency_key"];
/// OpenAPI says that parameters of these names are to be ignored.
const IGNORED_HEADERS: [&str; 3] = ["accept", "content-type", "authorization"];

/// A parameter whose name ends so is more likely a credential than an argument.
const CREDENTIALS: [&str; 5] = ["apikey", "accesstoken", "authtoken", "secret", "password"];

pub(super) struct Request {
    /// Its `url` is only the path.
    pub http: Value,
    pub parameters: Value,
}

struct Builder<'a, 'n> {
    operation: &'a Operation<'a>,
    schemas: Converter<'a>,
    notes: &'n mut Vec<String>,
    http: Value,
    properties: Map<String, Value>,
    required: Vec<Value>,
    /// The body takes further fields, which are then further arguments.
    additional: Value,
}

impl Request {
    pub fn of<'a>(
        operation: &'a Operation<'a>,
        headers: Map<String, Value>,
        notes: &mut Vec<String>,
    ) -> Result<Self, String> {
        if ["head", "options", "trace"].contains(&operation.method) {
            return Err("a tool cannot use that method".into());
        }
        // Some files tell operations of one path apart by a fragment, which is never sent.
        let path = operation.path.split('#').next().unwrap_or_default();
        let http = json!({"method": operation.method.to_uppercase(), "url": path, "headers": headers});
        let (schemas, (properties, required)) = (Converter::new(operation.document), Default::default());
        let mut it = Builder { operation, schemas, notes, http, properties, required, additional: false.into() };
        let (of_path, others): (Vec<_>, _) = operation.parameters()?.into_iter().partition(|it| it["in"] == "path");
        others.into_iter().try_for_each(|parameter| it.parameter(parameter))?;
        it.body()?;
        // Last, since only these can be given another name, and in reverse, since each goes to the front.
        of_path.into_iter().rev().try_for_each(|parameter| it.path_parameter(parameter))?;
        it.finish()
    }
}

impl<'a> Builder<'a, '_> {
    fn schema_of(&mut self, parameter: &'a Value) -> Result<Value, String> {
        let mut schema = match parameter.get("schema") {
            Some(schema) => self.schemas.convert(schema)?,
            None if parameter.get("content").is_some() => as_text("JSON, as text."),
            None => json!({"type": "string"}),
        };
        let style = parameter["style"].as_str().unwrap_or(if parameter["in"] == "query" { "form" } else { "simple" });
        let is_exploded = parameter["explode"].as_bool().unwrap_or(style == "form");
        match (schema["type"].as_str().unwrap_or_default(), style) {
            (_, "matrix" | "label") => {
                return Err(format!("the style `{style}` of {} cannot be sent", parameter["name"]));
            }
            (_, "deepObject") => self.http["lists"] = "indexed".into(),
            ("array", "form" | "spaceDelimited" | "pipeDelimited") if is_exploded => {}
            ("array", "spaceDelimited") => schema = as_text("Values with spaces between."),
            ("array", "pipeDelimited") => schema = as_text("Values with `|` between."),
            ("array", _) => schema = as_text("Values with commas between."),
            ("object", _) => return Err(format!("{} is an object in the style `{style}`", parameter["name"])),
            _ => {}
        }
        if let Some((fields, own)) = schema.as_object_mut().zip(summary_of(&parameter["description"])) {
            let form = fields
                .get("description")
                .and_then(Value::as_str)
                .filter(|_| fields.len() == 2 && parameter["schema"]["description"].is_null());
            let description = [Some(&*own), form].into_iter().flatten().collect::<Vec<_>>().join(" ");
            fields.insert("description".into(), description.into());
        }
        Ok(schema)
    }

    /// An optional one that cannot be sent is only noted.
    fn parameter(&mut self, parameter: &'a Value) -> Result<(), String> {
        let (name, place) = (parameter["name"].as_str().ok_or("a parameter has no name")?, &parameter["in"]);
        let is_set = |other: &str| other.eq_ignore_ascii_case(name);
        let is_credential = entries(&self.http["headers"]).any(|(other, _)| is_set(other));
        if place == "header" && (is_credential || is_own_header(name) || IGNORED_HEADERS.into_iter().any(is_set)) {
            return Ok(());
        }
        let schema = match place.as_str() {
            _ if self.properties.contains_key(name) => Err(format!("two parameters are named `{name}`")),
            Some("query" | "header") => self.schema_of(parameter),
            _ => Err(format!("the parameter `{name}` is in {place}, where no argument can go")),
        };
        match schema {
            Ok(schema) => {
                if CREDENTIALS.iter().any(|end| name.to_lowercase().replace(['-', '_'], "").ends_with(end)) {
                    self.notes.push(format!("`{name}` is an argument, and stored; move a credential to `headers`"));
                }
                self.properties.insert(name.into(), schema);
                self.required.extend((parameter["required"] == true).then(|| name.into()));
                let key = if place == "header" { "header_arguments" } else { "query_arguments" };
                self.http[key] = items(&self.http[key]).cloned().chain([name.into()]).collect();
            }
            Err(why) if parameter["required"] == true => return Err(why),
            Err(why) => self.notes.push(format!("an optional parameter is left out: {why}")),
        }
        Ok(())
    }

    fn path_parameter(&mut self, parameter: &'a Value) -> Result<(), String> {
        let own = parameter["name"].as_str().ok_or("a parameter has no name")?;
        let name = self.unused(own, "path_");
        let url = self.http["url"].as_str().unwrap_or_default().replace(&format!("{{{own}}}"), &format!("{{{name}}}"));
        if url.contains(&format!("{{{name}}}")) {
            let schema = self.schema_of(parameter)?;
            self.required.insert(0, name.clone().into());
            self.properties.shift_insert(0, name, schema);
            self.http["url"] = url.into();
        }
        Ok(())
    }

    fn unused(&self, name: &str, prefix: &str) -> String {
        let mut names = std::iter::successors(Some(name.to_owned()), |name| Some(format!("{prefix}{name}")));
        names.find(|name| !self.properties.contains_key(name) && !TAKEN_IN_URLS.contains(&&**name)).unwrap_or_default()
    }

    fn body(&mut self) -> Result<(), String> {
        if self.operation.method == "get" {
            // A GET sends all its other arguments as the query.
            self.http.as_object_mut().map(|http| http.shift_remove("query_arguments"));
            return Ok(());
        }
        let body = self.operation.document.resolve(&self.operation.source["requestBody"])?;
        let kinds = || {
            entries(&body["content"])
                .map(|(kind, content)| (kind.split(';').next().unwrap_or_default().trim(), content))
        };
        let find = |is_fit: fn(&str) -> bool| kinds().find(|(kind, _)| is_fit(kind));
        let as_json =
            find(|kind| kind == "application/json" || kind == "*/*").or_else(|| find(|kind| kind.ends_with("+json")));
        let as_form =
            || find(|kind| kind == "application/x-www-form-urlencoded").or_else(|| find(|kind| kind == MULTIPART));
        let Some((kind, content)) = as_json.or_else(as_form) else {
            if find(|kind| {
                ["application/octet-stream", "application/pdf"].contains(&kind) || kind.starts_with("image/")
            })
            .is_some()
            {
                self.http["encoding"] = "raw".into();
                self.body_arguments(
                    json!({"type": "object", "properties": {"file": file_schema()}, "required": ["file"]}),
                );
                return Ok(());
            }
            if let Some((kind, _)) = kinds().next() {
                return Err(format!("its body is {kind}, and a tool sends JSON, a form or a file"));
            }
            self.http["encoding"] = "none".into();
            return Ok(());
        };
        if kind == MULTIPART {
            self.http["encoding"] = "multipart".into();
        } else if as_json.is_none() {
            self.http["encoding"] = "form".into();
            if entries(&content["encoding"]).any(|(_, field)| field["style"] == "deepObject") {
                self.http["lists"] = "indexed".into();
            }
        } else if kind.ends_with("+json") {
            self.http["headers"]["Content-Type"] = kind.into();
        }
        let mut schema = content.get("schema").map_or(Ok(json!({})), |schema| self.schemas.convert_whole(schema))?;
        if kind == MULTIPART {
            take_files(&mut schema);
        }
        self.body_arguments(schema);
        Ok(())
    }

    /// The fields of a plain object become arguments. Any other body is one argument.
    fn body_arguments(&mut self, schema: Value) {
        const PLAIN: [&str; 6] = ["type", "properties", "required", "additionalProperties", "description", "title"];
        let is_flat = entries(&schema).all(|(key, _)| PLAIN.contains(&key.as_str()))
            && schema["properties"]
                .as_object()
                .is_some_and(|all| all.keys().all(|it| !self.properties.contains_key(it)));
        if is_flat {
            self.properties.extend(entries(&schema["properties"]).map(|(name, field)| (name.clone(), field.clone())));
            self.required.extend(items(&schema["required"]).cloned());
            let requires_others =
                items(&schema["required"]).filter_map(Value::as_str).any(|it| !self.properties.contains_key(it));
            self.additional = schema.get("additionalProperties").cloned().unwrap_or(requires_others.into());
        } else {
            let name = self.unused("body", "request_");
            self.http["body"] = format!("${{{{ args.{name} }}}}").into();
            self.required.push(name.clone().into());
            self.properties.insert(name, schema);
        }
    }

    fn finish(mut self) -> Result<Request, String> {
        let mut parameters = json!({"type": "object", "properties": self.properties, "required": self.required});
        parameters["additionalProperties"] = self.additional;
        parameters["$defs"] = self.schemas.finish(self.notes)?.into();
        let is_empty = |value: &Value| *value == json!({}) || *value == json!([]);
        for fields in [&mut parameters, &mut self.http].into_iter().filter_map(Value::as_object_mut) {
            fields.retain(|key, value| key == "properties" || !is_empty(value) || key == "additionalProperties");
        }
        Ok(Request { http: self.http, parameters })
    }
}

fn as_text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}
