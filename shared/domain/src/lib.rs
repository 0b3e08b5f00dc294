//! Leasehold's types and rules. Nothing here does I/O, reads a clock or draws a random number: callers pass those in.

pub mod access;
pub mod announcement;
pub mod attempt;
pub mod audit;
pub mod budget;
pub mod bulk;
pub mod call;
pub mod catalog;
pub mod change;
pub mod definition;
pub mod delivery;
pub mod engine;
pub mod event;
pub mod fault;
pub mod gate;
pub mod history;
pub mod id;
pub mod json;
pub mod money;
pub mod planner;
pub mod protocol;
pub mod refusal;
pub mod review;
pub mod rule;
pub mod schema;
pub mod stall;
pub mod stats;
pub mod task;
pub mod template;
pub mod text;
pub mod time;
pub mod unconfirmed;
pub mod view;
pub mod write_state;

/// Declares an enum that is spelled in snake case in JSON, in tables and in messages alike.
macro_rules! word_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($body:tt)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema, schemars::JsonSchema)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        $(#[$meta])*
        pub enum $name { $($body)* }

        impl $name {
            pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

            pub fn as_str(self) -> &'static str {
                self.into()
            }
        }
    };
}
pub(crate) use word_enum;

/// For `skip_serializing_if`: stored rows leave out what a reader fills in by default.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
