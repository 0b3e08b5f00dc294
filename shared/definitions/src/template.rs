//! JSON values with `${{ rule }}` inside their strings.

use leasehold_base::json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::rule::{Rule, scope::Scope};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Value", into = "Value")]
#[schemars(with = "serde_json::Value")]
pub struct Template {
    source: Value,
    root: Node,
}

#[derive(Clone, Debug)]
enum Node {
    Literal(Value),
    /// A string that is one rule and nothing else takes that rule's type.
    Rule(Rule),
    Text(Vec<Node>),
    List(Vec<Node>),
    Object(Vec<(String, Node)>),
}

impl Template {
    pub fn render(&self, scope: &Scope) -> Result<Value, String> {
        let value = self.root.render(scope)?;
        json::admit(&value).map(|()| value)
    }

    pub fn render_text(&self, scope: &Scope) -> Result<String, String> {
        Ok(json::text(&self.render(scope)?).into_owned())
    }

    pub fn rules(&self) -> Vec<&Rule> {
        self.root.rules()
    }
}

impl Node {
    fn parse(value: &Value) -> Result<Self, String> {
        Ok(match value {
            Value::String(text) => Self::parse_text(text)?,
            Value::Array(items) => Self::List(items.iter().map(Self::parse).collect::<Result<_, _>>()?),
            Value::Object(fields) => {
                let fields = fields.iter().map(|(key, field)| Ok((key.clone(), Self::parse(field)?)));
                Self::Object(fields.collect::<Result<_, String>>()?)
            }
            other => Self::Literal(other.clone()),
        })
    }

    fn parse_text(mut text: &str) -> Result<Self, String> {
        let literal = |text: &str| (!text.is_empty()).then(|| Self::Literal(text.into()));
        let mut parts = Vec::new();
        while let Some((before, rest)) = text.split_once("${{") {
            parts.extend(literal(before));
            let (rule, after) = split_rule(rest)?;
            parts.push(Self::Rule(rule));
            text = after;
        }
        parts.extend(literal(text));
        Ok(if parts.len() == 1 { parts.remove(0) } else { Self::Text(parts) })
    }

    fn render(&self, scope: &Scope) -> Result<Value, String> {
        match self {
            Self::Literal(value) => Ok(value.clone()),
            Self::Rule(rule) => rule.evaluate(scope),
            Self::Text(parts) => {
                let parts = parts.iter().map(|part| Ok(json::text(&part.render(scope)?).into_owned()));
                parts.collect::<Result<String, String>>().map(Value::String)
            }
            Self::List(items) => items.iter().map(|item| item.render(scope)).collect(),
            Self::Object(fields) => fields.iter().map(|(key, field)| Ok((key.clone(), field.render(scope)?))).collect(),
        }
    }

    fn rules(&self) -> Vec<&Rule> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Rule(rule) => vec![rule],
            Self::Text(parts) | Self::List(parts) => parts.iter().flat_map(Self::rules).collect(),
            Self::Object(fields) => fields.iter().flat_map(|(_, field)| field.rules()).collect(),
        }
    }
}

/// A rule may hold `}}` itself, in a nested map or a string, so it ends at the first one after which it is whole.
fn split_rule(text: &str) -> Result<(Rule, &str), String> {
    const MAX_TRIES: usize = 16;
    let mut first_error = None;
    for (end, _) in text.match_indices('}').filter(|(at, _)| text[*at..].starts_with("}}")).take(MAX_TRIES) {
        match Rule::compile(&text[..end]) {
            Ok(rule) => return Ok((rule, &text[end + 2..])),
            Err(error) => first_error.get_or_insert(error),
        };
    }
    Err(first_error.unwrap_or_else(|| "`${{` has no closing `}}`".into()))
}

impl TryFrom<Value> for Template {
    type Error = String;

    fn try_from(source: Value) -> Result<Self, String> {
        json::admit(&source)?;
        Ok(Self { root: Node::parse(&source)?, source })
    }
}

impl From<Template> for Value {
    fn from(template: Template) -> Self {
        template.source
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lone_rule_keeps_its_type_and_data_is_never_evaluated() {
        let source =
            json!({"n": "${{ args.n }}", "text": "${{ args.n }}: ${{ args.s }}", "map": "${{ {'a': {'b': 1}} }}"});
        let rendered =
            Template::try_from(source).unwrap().render(&[("args", (&json!({"n": 7, "s": "${{ 1 }}"})).into())]);
        assert_eq!(rendered, Ok(json!({"n": 7, "text": "7: ${{ 1 }}", "map": {"a": {"b": 1}}})));
    }
}
