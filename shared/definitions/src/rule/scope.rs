//! The variables that a rule may read.

use leasehold_base::payload::LazyValue;
use serde_json::Value;

pub type Scope<'a> = [(&'a str, Variable<'a>)];

#[derive(Clone, Copy)]
pub enum Variable<'a> {
    Parsed(&'a Value),
    Lazy(&'a LazyValue),
}

impl<'a> Variable<'a> {
    pub fn get(self) -> &'a Value {
        match self {
            Self::Parsed(value) => value,
            Self::Lazy(lazy) => lazy.get(),
        }
    }
}

impl<'a> From<&'a Value> for Variable<'a> {
    fn from(value: &'a Value) -> Self {
        Self::Parsed(value)
    }
}

impl<'a> From<&'a LazyValue> for Variable<'a> {
    fn from(lazy: &'a LazyValue) -> Self {
        Self::Lazy(lazy)
    }
}

pub(crate) fn look_up<'a>(scope: &Scope<'a>, name: &str) -> Option<&'a Value> {
    scope.iter().find(|(known, _)| *known == name).map(|(_, variable)| variable.get())
}

pub(crate) fn or_null<'a>(scope: &Scope<'a>, name: &str) -> &'a Value {
    look_up(scope, name).unwrap_or(&Value::Null)
}
