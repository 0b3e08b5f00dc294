//! The controls of a form, with what was typed into them and what is wrong with that.

use leasehold_base::{json, text::spelled_out};
use maud::{Markup, html};
use serde_json::Value;

use super::{
    field::{Field, Kind},
    read::{MAX_ITEMS, has},
};

use crate::console::{
    form::{Errors, Form},
    parts,
};

pub(super) struct Renderer<'a> {
    pub typed: &'a Form,
    pub errors: &'a Errors,
}

impl Renderer<'_> {
    pub fn root(&self, field: &Field, name: &str, initial: Option<&Value>) -> Markup {
        match &field.kind {
            Kind::Object { .. } => self.within(field, name, initial),
            _ => self.field(field, (name, &field.label), initial),
        }
    }

    fn field(&self, field: &Field, (name, label): (&str, &str), initial: Option<&Value>) -> Markup {
        let label = html! { (parts::text(label)) @if field.is_required && !field.takes_null { span.needed aria-hidden="true" { " (needed)" } } };
        html! {
            @if matches!(field.kind, Kind::Object { .. } | Kind::List(_)) {
                fieldset.stack { legend { (label) } (self.within(field, name, initial)) }
            } @else {
                div.field { label { span { (label) } (self.control(field, name, initial)) } (self.notes(field, name)) }
            }
        }
    }

    fn within(&self, field: &Field, name: &str, initial: Option<&Value>) -> Markup {
        html! {
            (self.notes(field, name))
            @if let Kind::Object { members, is_open } = &field.kind {
                @for (index, (key, member)) in members.iter().enumerate() {
                    (self.field(member, (&format!("{name}.{index}"), &member.label), initial.and_then(|it| it.get(key))))
                }
                @if *is_open {
                    @let more = Field::new(&Value::Null, &Value::Null, None, 1);
                    (self.field(&more, (&format!("{name}.more"), "More, as JSON"), None))
                }
            }
            @if let Kind::List(item) = &field.kind {
                @let given = initial.and_then(Value::as_array).map_or(0, Vec::len);
                @let sent = (0..MAX_ITEMS).take_while(|index| has(self.typed, &format!("{name}.{index}"))).count();
                @for index in 0..sent.max(given + 1) {
                    (self.field(item, (&format!("{name}.{index}"), &format!("Item {}", index + 1)), initial.and_then(|it| it.get(index))))
                }
                button.quiet.needs-script type="button" data-adds=(name) { "Add another" }
            }
        }
    }

    fn notes(&self, field: &Field, name: &str) -> Markup {
        html! {
            @if let Some(help) = &field.help { p.hint { (parts::text(&json::cut(help, 600))) } }
            (parts::error(name, self.errors))
        }
    }

    fn control(&self, field: &Field, name: &str, initial: Option<&Value>) -> Markup {
        let text = self.typed.raw(name).map_or_else(|| field.text_of(initial), String::from);
        let error = self.errors.contains_key(name).then(|| format!("error-{name}"));
        let (invalid, required) =
            (error.as_ref().map(|_| "true"), (field.is_required && !field.takes_null).then_some("true"));
        let default =
            field.default.as_ref().filter(|it| !it.is_null()).map(|it| format!("{} unless stated", json::text(it)));
        let line = |mode: Option<&str>| {
            html! {
                input name=(name) value=(text) inputmode=[mode] placeholder=[&default] aria-invalid=[invalid] aria-describedby=[&error] aria-required=[required];
            }
        };
        html! {
            @match &field.kind {
                Kind::Choice(choices) => select name=(name) aria-invalid=[invalid] aria-describedby=[&error] aria-required=[required] {
                    option value="" { "Choose…" }
                    // An option cannot hold markup, so its hidden characters are spelled out as in a terminal.
                    @for (index, (label, _)) in choices.iter().enumerate() { option value=(index) selected[text == index.to_string()] { (spelled_out(label)) } }
                },
                Kind::Number { .. } => (line(Some("decimal"))),
                Kind::File => (parts::file_picker(name, &text)),
                Kind::Text { is_long: false } if !text.contains(['\n', '\r']) => (line(None)),
                // A browser drops one newline at the start of a text area.
                kind => textarea name=(name) rows=(text.lines().count().clamp(2, 10)) aria-invalid=[invalid] aria-describedby=[&error] aria-required=[required]
                    placeholder=[match kind { Kind::Any { takes_text: true } => Some("Text or JSON"), Kind::Any { .. } => Some("JSON"), _ => default.as_deref() }] { "\n" (text) },
            }
        }
    }
}
