//! What does not fit a schema, in words for someone who has filled in a form.

use jsonschema::{ValidationError, error::ValidationErrorKind as Kind};

use crate::{json, text::counted};

pub struct Misfit {
    /// A JSON pointer.
    pub at: String,
    pub words: String,
}

impl From<ValidationError<'_>> for Misfit {
    fn from(error: ValidationError) -> Self {
        let mut at = error.instance_path().as_str().to_owned();
        let words = match error.kind() {
            Kind::Required { property } => {
                at += &format!("/{}", json::text(property).replace('~', "~0").replace('/', "~1"));
                "This is needed.".into()
            }
            Kind::Minimum { limit } => format!("It must be at least {limit}."),
            Kind::Maximum { limit } => format!("It may be at most {limit}."),
            Kind::ExclusiveMinimum { limit } => format!("It must be more than {limit}."),
            Kind::ExclusiveMaximum { limit } => format!("It must be less than {limit}."),
            Kind::MultipleOf { multiple_of } => format!("It must be a multiple of {multiple_of}."),
            Kind::MinLength { limit } => format!("It must have at least {}.", counted(limit, "character")),
            Kind::MaxLength { limit } => format!("It may have at most {}.", counted(limit, "character")),
            Kind::MinItems { limit } => format!("It must have at least {}.", counted(limit, "item")),
            Kind::MaxItems { limit } => format!("It may have at most {}.", counted(limit, "item")),
            Kind::UniqueItems => "Each item may be there only once.".into(),
            Kind::Pattern { pattern } => format!("It is not of the form that is asked for, `{pattern}`."),
            Kind::Format { format } => format!("It is not a valid {}.", format.replace('-', " and ")),
            Kind::Enum { options } => format!("It must be one of {}.", json::cut(&options.to_string(), 200)),
            Kind::Constant { expected_value } => format!("It must be {}.", json::cut(&expected_value.to_string(), 200)),
            Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
                format!("There is no place for `{}`.", json::cut(&unexpected.join("`, `"), 200))
            }
            Kind::Type { kind } => {
                let kinds = [
                    ("Integer", "a whole number"),
                    ("Number", "a number"),
                    ("String", "text"),
                    ("Boolean", "yes or no"),
                    ("Array", "a list"),
                    ("Object", "keys with values"),
                ];
                let wanted = format!("{kind:?}").to_lowercase();
                let names: Vec<_> =
                    kinds.iter().filter(|(kind, _)| wanted.contains(&kind.to_lowercase())).map(|it| it.1).collect();
                format!("It must be {}.", if names.is_empty() { "empty".into() } else { names.join(" or ") })
            }
            _ => "It is none of the things that are allowed here.".into(),
        };
        Self { at, words }
    }
}
