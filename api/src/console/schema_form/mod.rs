//! One form for any JSON Schema. It serves submissions, answers, revisions and results.

mod field;
mod read;
mod render;

use std::collections::BTreeMap;

use leasehold_base::{json, schema::Schema};
use leasehold_definitions::shaping::MASK;
use maud::Markup;
use serde_json::Value;

use self::field::Field;
use super::form::{Errors, Form};

pub(super) struct SchemaForm<'a> {
    /// Goes before the names of its controls.
    name: &'static str,
    root: Field,
    schema: Option<&'a Schema>,
    initial: Option<Value>,
}

impl<'a> SchemaForm<'a> {
    /// Where the schema says nothing, the fields follow `initial`.
    pub fn new((name, label): (&'static str, &str), schema: Option<&'a Schema>, initial: Option<Value>) -> Self {
        let source = schema.map_or(&Value::Null, Schema::source);
        let mut root = Field::new(source, source, initial.as_ref(), 0);
        root.label = label.into();
        Self { name, root, schema, initial }
    }

    /// `typed` is what was sent last time, if that was refused.
    pub fn render(&self, typed: &Form, errors: &Errors) -> Markup {
        render::Renderer { typed, errors }.root(&self.root, self.name, self.initial.as_ref())
    }

    fn read_unchecked<'f>(&self, form: &'f Form) -> (Option<Value>, read::Reader<'f>) {
        let mut reader = read::Reader { form, errors: Errors::new(), names: BTreeMap::new() };
        let value = reader.field(&self.root, (self.name, ""), self.initial.as_ref());
        (value.or_else(|| self.root.is_object().then(json::empty_object)), reader)
    }

    pub fn is_edited(&self, form: &Form) -> bool {
        let (value, reader) = self.read_unchecked(form);
        read::has(form, self.name) && (value != self.initial || !reader.errors.is_empty())
    }

    /// Nothing if all was left blank.
    pub fn read(&self, form: &Form) -> Result<Option<Value>, Errors> {
        let (value, mut reader) = self.read_unchecked(form);
        if let Some(why) = value.as_ref().and_then(|value| json::admit(value).err()) {
            reader.errors.insert(self.name.into(), why);
        } else if let Some((schema, value)) = self.schema.zip(value.as_ref()) {
            // A masked value is put back before the engine checks it.
            for misfit in
                schema.misfits(value).into_iter().filter(|it| value.pointer(&it.at).is_none_or(|it| it != MASK))
            {
                let is_within = |at: &&String| format!("{}/", misfit.at).starts_with(&format!("{at}/"));
                let nearest = reader.names.keys().filter(is_within).max_by_key(|at| at.len()).expect("the root is");
                let place = &misfit.at[nearest.len()..];
                let words =
                    if place.is_empty() { misfit.words } else { format!("At `{}`: {}", &place[1..], misfit.words) };
                reader.errors.entry(reader.names[nearest].clone()).or_insert(words);
            }
        }
        if reader.errors.is_empty() { Ok(value) } else { Err(reader.errors) }
    }

    /// Like [`Self::read`], for what must be given.
    pub fn require(&self, form: &Form) -> Result<Value, Errors> {
        let blank = || self.root.takes_null.then_some(Value::Null);
        self.read(form)?.or_else(blank).ok_or_else(|| Errors::from([(self.name.into(), "This is needed.".into())]))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(schema: Value, initial: Option<Value>, typed: &[(&str, &str)]) -> Result<Value, Errors> {
        let schema = Schema::try_from(schema).unwrap();
        let form = Form(typed.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect());
        SchemaForm::new(("a", "A"), Some(&schema), initial).require(&form)
    }

    #[test]
    fn text_stays_text_and_a_titled_choice_gives_its_value() {
        let one = |schema, typed| read(schema, None, &[("a", typed)]).unwrap();
        assert_eq!(one(json!({"type": ["string", "null"]}), "10115"), "10115");
        assert_eq!(one(json!({"anyOf": [{"type": "integer"}, {"type": "null"}]}), "2,250"), 2250);
        assert_eq!(one(json!({"oneOf": [{"const": 1, "title": "One"}, {"const": 7, "title": "Seven"}]}), "1"), 7);
        assert_eq!(one(json!({}), "[URGENT] refund\r\n"), "[URGENT] refund");
        assert_eq!(one(json!({}), r#"{"n": 1}"#), json!({"n": 1}));
        assert!(read(json!({}), None, &[("a", r#"{"n": 1"#)]).unwrap_err()["a"].contains("JSON"));
    }

    #[test]
    fn each_error_is_at_its_own_field() {
        let item = json!({"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}});
        let properties =
            json!({"to": {"type": "string"}, "items": {"type": "array", "items": {"$ref": "#/$defs/item"}}});
        let schema = json!({"type": "object", "properties": properties, "required": ["to"], "$defs": {"item": item}});
        let errors =
            read(schema, None, &[("a.0", " "), ("a.1.0.0", ""), ("a.1.1.0", "0"), ("a.1.2.0", "x")]).unwrap_err();
        let expected = [
            ("a.0", "This is needed."),
            ("a.1.1.0", "It must be at least 1."),
            ("a.1.2.0", "It must be a number, such as 1250."),
        ];
        assert_eq!(errors.iter().map(|(name, words)| (&**name, &**words)).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn what_was_not_touched_stays_exactly_as_it_was() {
        let initial: Value =
            serde_json::from_str(r#"{"z": " a\r\nb ", "n": 1.50, "none": null, "blank": "", "list": [], "cents": 5}"#)
                .unwrap();
        let schema = || json!({"properties": {"cents": {"type": "integer"}, "other": {"type": "boolean"}}});
        let typed = |cents| {
            [
                ("a.0", " a\r\nb "),
                ("a.1", "1.50"),
                ("a.2", "null"),
                ("a.3", ""),
                ("a.4", "[]"),
                ("a.5", cents),
                ("a.6", ""),
            ]
        };
        assert_eq!(read(schema(), Some(initial.clone()), &typed("5")).unwrap().to_string(), initial.to_string());
        assert_eq!(
            read(schema(), Some(initial.clone()), &typed("6")).unwrap().to_string(),
            initial.to_string().replace(":5}", ":6}")
        );
    }
}
