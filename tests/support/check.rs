//! The invariants that must hold after any history, checked against the database and the receiver's ledger.

use std::collections::HashMap;

use super::{InTheClear, Rig, Seen, Value};

/// Each is a condition on `tasks t` that no task may meet.
const BROKEN: [(&str, &str); 8] = [
    (
        "commits without a lease",
        "EXISTS (SELECT FROM events e WHERE task_id = t.id AND type IN ('step.decided', 'call.dispatched') AND (
            SELECT type FROM events WHERE task_id = t.id AND seq < e.seq
                AND type IN ('task.claimed', 'task.released', 'task.parked', 'lease.lost') ORDER BY seq DESC LIMIT 1
         ) IS DISTINCT FROM 'task.claimed')",
    ),
    ("events have gaps", "last_event <> (SELECT count(*) FROM events WHERE task_id = t.id AND seq <= last_event)"),
    ("events were written past the row", "EXISTS (SELECT FROM events WHERE task_id = t.id AND seq > last_event)"),
    ("steps and the row disagree", "step <> (SELECT count(*) FROM steps WHERE task_id = t.id)"),
    (
        "a step was decided twice",
        "EXISTS (SELECT FROM events WHERE task_id = t.id AND type = 'step.decided'
                 GROUP BY substring(data FROM '\"step\":(\\d+)') HAVING count(*) > 1)",
    ),
    (
        "a task did not end exactly once, with its last event",
        "ARRAY(SELECT seq FROM events WHERE task_id = t.id AND type ~ '^task.(succeeded|failed|refused|cancelled)$')
            <> CASE WHEN finished_at IS NULL THEN '{}' ELSE ARRAY[last_event] END",
    ),
    (
        "a final task has something unsettled",
        "finished_at IS NOT NULL AND (EXISTS (SELECT FROM reviews WHERE task_id = t.id AND status = 'open' AND holds_task)
            OR EXISTS (SELECT FROM calls WHERE task_id = t.id AND state NOT IN ('succeeded', 'failed', 'rejected', 'cancelled')))",
    ),
    ("a task waits without saying for what", "status IN ('waiting', 'in_review', 'paused') AND progress NOT LIKE '%\"reason\":%'"),
];

impl Rig {
    pub async fn check(&self) {
        assert!(self.count("tasks").await > 0, "there is nothing to check");
        // The ledger first, since a write is on the record before it is sent.
        let writes = self.world.writes();
        assert_eq!(self.in_the_clear().await.broken_invariants(&writes).await, []);
    }
}

impl InTheClear {
    /// Each with the task or the write that breaks it.
    pub async fn broken_invariants(&mut self, writes: &[Seen]) -> Vec<(&'static str, String)> {
        let mut broken = Vec::new();
        for (fault, condition) in BROKEN {
            let tasks = self.sql(&format!("SELECT id FROM tasks t WHERE {condition}")).await;
            broken.extend(tasks.into_iter().map(|id| (fault, id)));
        }
        let sent = self.sql("SELECT idempotency_key || ' ' || body FROM calls WHERE idempotency_key IS NOT NULL").await;
        let sent: HashMap<_, _> = sent.iter().filter_map(|row| row.split_once(' ')).collect();
        for write in writes {
            let call: Value = serde_json::from_str(sent.get(write.key()).unwrap_or(&"null")).unwrap();
            let (hash, approved) = (&call["plan"]["hash"], &call["approval"]["plan_hash"]);
            // Whoever sends a file compares its bytes.
            let is_as_approved = write.json == call["arguments"] || call["arguments"]["file"]["$file"].is_string();
            if !hash.is_string() || approved != hash || !is_as_approved {
                broken.push(("unapproved writes", format!("{} arrived, and the record has {call}", write.json)));
            }
        }
        broken
    }
}
