//! Turns what was typed into a value.

use std::collections::BTreeMap;

use leasehold_base::{id::FileId, json};
use serde_json::{Map, Value, json};

use super::field::{Field, Kind};

use crate::console::{
    form::{Errors, Form, plain_lines},
    typed_number,
};

/// No form has more items of one list.
pub(super) const MAX_ITEMS: usize = 200;

pub(super) struct Reader<'a> {
    pub form: &'a Form,
    pub errors: Errors,
    /// The control that each part of the value came from, by its JSON pointer.
    pub names: BTreeMap<String, String>,
}

/// Whether the form has this control, or any within it.
pub(super) fn has(form: &Form, name: &str) -> bool {
    form.0
        .iter()
        .any(|(known, _)| known.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
}

impl Reader<'_> {
    /// What was not touched stays exactly as it was, and what is blank is left out.
    pub fn field(&mut self, field: &Field, (name, at): (&str, &str), initial: Option<&Value>) -> Option<Value> {
        self.names.insert(at.into(), name.into());
        let value = match &field.kind {
            Kind::Object { members, is_open } => self.object(members, *is_open, (name, at), initial).into(),
            Kind::List(item) => {
                let mut items = Vec::new();
                for index in (0..MAX_ITEMS).take_while(|index| has(self.form, &format!("{name}.{index}"))) {
                    let place = (&*format!("{name}.{index}"), &*format!("{at}/{}", items.len()));
                    items.extend(self.field(item, place, initial.and_then(|it| it.get(index))));
                }
                items.into()
            }
            _ => return self.control(field, name, initial),
        };
        let is_empty = |value: &Value| *value == json!({}) || *value == json!([]);
        match initial {
            _ if !is_empty(&value) || (field.is_required && initial.is_none_or(|it| !it.is_null())) => Some(value),
            initial => initial.filter(|it| it.is_null() || is_empty(it)).cloned(),
        }
    }

    fn object(
        &mut self,
        members: &[(String, Field)],
        is_open: bool,
        (name, at): (&str, &str),
        initial: Option<&Value>,
    ) -> Map<String, Value> {
        let mut object = Map::new();
        for (index, (key, member)) in members.iter().enumerate() {
            let place = (&*format!("{name}.{index}"), &*format!("{at}/{}", key.replace('~', "~0").replace('/', "~1")));
            object.extend(
                self.field(member, place, initial.and_then(|it| it.get(key))).map(|value| (key.clone(), value)),
            );
        }
        // A blank is null only in an object that has something else.
        for (key, _) in members.iter().filter(|(_, it)| it.is_required && it.takes_null) {
            if !object.is_empty() || at.is_empty() {
                object.entry(key).or_insert(Value::Null);
            }
        }
        let more = format!("{name}.more");
        match self.form.get(&more).filter(|_| is_open).map(|typed| json::parse(typed.as_bytes())) {
            Some(Ok(Value::Object(others))) => object.extend(others),
            Some(_) => drop(self.errors.insert(more, r#"These are written like {"name": "value"}."#.into())),
            None => {}
        }
        object
    }

    fn control(&mut self, field: &Field, name: &str, initial: Option<&Value>) -> Option<Value> {
        let typed = self.form.raw(name).map(plain_lines);
        let Some(typed) = typed.filter(|typed| *typed != plain_lines(&field.text_of(initial))) else {
            return initial.cloned();
        };
        let typed = Some(typed.trim()).filter(|typed| !typed.is_empty())?;
        let value = match &field.kind {
            Kind::Number { is_whole } => typed_number::read(typed, *is_whole).map(Value::Number),
            Kind::Choice(choices) => {
                let chosen = typed.parse().ok().and_then(|index: usize| choices.get(index));
                chosen.map(|(_, value)| value.clone()).ok_or("Choose one of these.".into())
            }
            Kind::File => {
                typed.parse::<FileId>().map(|id| json!({"$file": id})).or(Err("That is not the id of a file.".into()))
            }
            Kind::Any { takes_text } => text_or_json(typed, *takes_text),
            Kind::Text { .. } | Kind::Object { .. } | Kind::List(_) => Ok(typed.into()),
        };
        value.map_err(|words| self.errors.insert(name.into(), words)).ok()
    }
}

/// Text may start with a bracket. Only what starts as no sentence does is taken for JSON with a slip in it.
fn text_or_json(typed: &str, takes_text: bool) -> Result<Value, String> {
    let start: String = typed.chars().filter(|c| !c.is_whitespace()).take(2).collect();
    match json::parse(typed.as_bytes()) {
        Ok(value) if !takes_text || value.is_object() || value.is_array() => Ok(value),
        Err(error) if !takes_text || ["{\"", "[{", "[\""].contains(&&*start) => {
            let place = error.rsplit_once(" at ").map(|(_, place)| format!(", near {place}")).unwrap_or_default();
            Err(format!("This is not whole JSON. Look for a missing quote, comma or bracket{place}."))
        }
        _ => Ok(typed.into()),
    }
}
