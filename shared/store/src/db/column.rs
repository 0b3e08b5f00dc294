//! Every column that holds payloads, and the little of each that SQL must still be able to read once it is sealed.

/// Something in the JSON that a statement looks for. It is copied to the front of the sealed text.
enum Clue {
    /// The first field, whose value has no comma.
    FirstField,
    /// The start of the JSON, up to and including the first of this text.
    Through(&'static str),
    /// This text, if it is there.
    Has(&'static str),
}

use Clue::{FirstField, Has, Through};

pub(crate) struct Column {
    pub table: &'static str,
    pub name: &'static str,
    /// SQL for what a value is bound to, which must give the same text as the `owner` that the codec is passed.
    pub owner: &'static str,
    /// SQL for the rows that are sealed.
    pub filter: &'static str,
    clues: &'static [Clue],
}

const fn of_task(table: &'static str, name: &'static str, clues: &'static [Clue]) -> Column {
    Column { table, name, owner: "task_id::text", filter: "true", clues }
}

const fn of_row(table: &'static str, name: &'static str, clues: &'static [Clue]) -> Column {
    Column { owner: "id::text", ..of_task(table, name, clues) }
}

macro_rules! columns {
    ($($(#[$doc:meta])* $name:ident = $column:expr;)*) => {
        $($(#[$doc])* pub(crate) const $name: &Column = &$column;)*
        pub(crate) const ALL: &[&Column] = &[$($name),*];
    };
}

columns! {
    PROGRESS = of_row(
        "tasks",
        "progress",
        &[Has(r#""paused":true"#), Has(r#""awaits_turn":true"#), Has(r#""definition_unreadable""#)],
    );
    SPEC = of_task("briefs", "body", &[]);
    SUBMISSION_DIGEST = of_task("briefs", "request_digest", &[]);
    /// The statement that claims writes its own event, which holds only the worker's name.
    EVENT = Column {
        filter: "type <> 'task.claimed'",
        ..of_task("events", "data", &[Has(r#""role":"user""#), Has(r#""role":"assistant""#)])
    };
    STATE = of_task("steps", "state", &[]);
    STEP = of_task("steps", "body", &[]);
    CALL = of_task("calls", "body", &[FirstField, Has(r#""plan":{"hash":"#)]);
    REVIEW = Column { owner: "coalesce(task_id::text, '')", ..of_task("reviews", "body", &[]) };
    SIGNAL = of_task("signals", "body", &[Through(r#","payload":"#)]);
    MESSAGE_DIGEST = of_task("messages", "request_digest", &[]);
    NOTE = of_task("feedback", "note", &[]);
    /// Erasure leaves the bare status.
    RECEIPT = Column { filter: "outcome <> only_status(outcome)", ..of_task("business_keys", "outcome", &[FirstField]) };
    ARGUMENTS_DIGEST = of_task("business_keys", "arguments_digest", &[]);
    DRAW_KEY = Column { owner: "tenant", ..of_task("draws", "key", &[]) };
    /// An event begins with its type and its task.
    OUTBOX = of_row("outbox", "body", &[Through(r#","cloud_event":"#), Has(r#"{"steer":"#)]);
    DELIVERY = of_row("deliveries", "body", &[]);
    MEMORY = Column { owner: "tenant || ' ' || owner || ' ' || name", ..of_task("memories", "content", &[]) };
    FILE_INFO = of_row("files", "info", &[]);
}

/// No start that is kept in the clear is longer, so a match further on lies within a payload.
const MAX_START_BYTES: usize = 200;

impl Column {
    pub fn outline(&self, json: &str) -> String {
        let start = &json[..json.floor_char_boundary(MAX_START_BYTES)];
        let show = |clue: &Clue| match *clue {
            FirstField => start.split_inclusive(',').next().unwrap_or_default(),
            Through(end) => start.find(end).map_or("", |at| &start[..at + end.len()]),
            Has(text) if json.contains(text) => text,
            Has(_) => "",
        };
        self.clues.iter().map(show).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_has_what_sql_looks_for_and_no_payload() {
        let outlines = [
            (RECEIPT, r#"{"status":"succeeded","result":"SECRET"}"#, r#"{"status":"succeeded","#),
            (RECEIPT, r#"{"status":"failed"}"#, r#"{"status":"failed"}"#),
            (
                SIGNAL,
                r#"{"seq":3,"name":"go","payload":{"a":1,"payload":"SECRET"}}"#,
                r#"{"seq":3,"name":"go","payload":"#,
            ),
            (CALL, r#"{"id":"1","tool":"SECRET","plan":{"hash":"SECRET"}}"#, r#"{"id":"1","plan":{"hash":"#),
            (
                OUTBOX,
                r#"{"message":{"to":"1","message":{"steer":{"content":"SECRET,\"cloud_event\":"}}}}"#,
                r#"{"steer":"#,
            ),
            (
                OUTBOX,
                r#"{"event":{"task_id":"1","cloud_event":"SECRET"}}"#,
                r#"{"event":{"task_id":"1","cloud_event":"#,
            ),
            (PROGRESS, r#"{"output":"SECRET","paused":true}"#, r#""paused":true"#),
        ];
        outlines.into_iter().for_each(|(column, json, outline)| assert_eq!(column.outline(json), outline));
    }
}
