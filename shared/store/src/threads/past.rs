//! Reads what a turn's planner is told of the turns before. It costs the same however long the thread is.

use leasehold_base::time::Time;
use leasehold_engine::model::{
    call::Call,
    protocol::CallObservation,
    thread::{Past, PastCall, PastEntry, PastTurn, Speaker, Summary, ThreadRef},
};

use super::queries::read_message;
use crate::{
    db::{
        column::{CALL, EVENT},
        error::Result,
    },
    store::Store,
};

/// More than a model lets pile up before it summarises them.
const MAX_TURNS: i32 = 128;
const MAX_BYTES: i64 = 4 << 20;
/// Of an earlier call's arguments, and of its result.
const MAX_PAYLOAD_BYTES: usize = 16 << 10;
const COMPENSATED: &str = "A compensation has been started since, so this may have been undone.";

impl Store {
    /// With `from_summary`, it starts at the latest summary. `as_of` leaves out what has been added since then.
    pub async fn past(&self, thread: &ThreadRef, from_summary: bool, as_of: Option<Time>) -> Result<Past> {
        let mut db = self.core.pool.session("reading a thread's past").await?;
        let latest = sqlx::query!(
            r#"SELECT task_id, data FROM messages m, LATERAL (SELECT at, data FROM events WHERE task_id = m.task_id AND seq = m.seq LIMIT 1) e
               WHERE scope = $1 AND id IS NULL AND turn <= $2 AND $3 AND at <= coalesce($4::timestamptz, 'infinity')
               ORDER BY turn DESC, seq DESC LIMIT 1"#,
            thread.id,
            thread.turn,
            from_summary,
            as_of
        );
        let (latest, codec) = (db.run(|c| latest.fetch_optional(c)).await?, db.codec());
        let summary: Option<Summary> = latest.map(|row| codec.open(EVENT, row.task_id, &row.data)).transpose()?;
        let first = (thread.turn - MAX_TURNS).max(summary.as_ref().map_or(0, |it| it.through_turn + 1));
        let statement = sqlx::query_file!("src/threads/past.sql", thread.id, first, thread.turn, MAX_BYTES, as_of);
        let (rows, mut turns) = (db.run(|c| statement.fetch_all(c)).await?, Vec::new());
        for rows in rows.chunk_by(|a, b| a.turn == b.turn).rev() {
            // Within a step, the assistant's words come first, then its calls, and then what the user said meanwhile.
            let mut entries = Vec::new();
            for row in rows.iter().rev() {
                if let Some(at) = row.at {
                    let (message, step) = read_message(codec, row.task_id, at, &row.body)?;
                    entries
                        .push(((step, if message.role == Speaker::User { 2 } else { 0 }), PastEntry::Message(message)));
                    continue;
                }
                let call: Call = codec.open(CALL, row.task_id, &row.body)?;
                let entry = |mut seen: CallObservation| {
                    seen.note = row.is_compensated.then(|| COMPENSATED.into()).or(seen.note);
                    PastEntry::Call(PastCall { task_id: row.task_id.into(), step: call.step, call: shortened(seen) })
                };
                entries.extend(call.observation().map(|seen| ((call.step, 1), entry(seen))));
            }
            entries.sort_by_key(|(place, _)| *place);
            turns.push(PastTurn {
                number: rows[0].turn,
                entries: entries.into_iter().map(|(_, entry)| entry).collect(),
            });
        }
        let opening = turns.pop_if(|turn| turn.number == thread.turn).and_then(|mut turn| turn.entries.pop());
        let opening = if let Some(PastEntry::Message(message)) = opening { Some(message) } else { None };
        Ok(Past { summary, turns, opening })
    }
}

fn shortened(call: CallObservation) -> CallObservation {
    let (arguments, result) = (call.arguments.cut(MAX_PAYLOAD_BYTES), call.result.cut(MAX_PAYLOAD_BYTES));
    CallObservation { arguments, result, text: None, ..call }
}
