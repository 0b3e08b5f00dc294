//! The invariants that must hold after any history, checked against the database and the receiver's ledger.

use super::{Rig, Value};

/// Each is a condition on `tasks t` that no task may meet.
const BROKEN: [(&str, &str); 7] = [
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
        for (fault, condition) in BROKEN {
            assert_eq!(self.sql(&format!("SELECT id FROM tasks t WHERE {condition}")).await, [""; 0], "{fault}");
        }
        for write in self.world.writes() {
            let stored = self.sql(&format!("SELECT body FROM calls WHERE idempotency_key = '{}'", write.key())).await;
            let call: Value =
                serde_json::from_str(stored.first().expect("each write that arrived is on the record")).unwrap();
            assert!(
                call["plan"]["hash"].is_string() && call["approval"]["plan_hash"] == call["plan"]["hash"],
                "not approved: {call}"
            );
            assert_eq!(write.json, call["arguments"], "what arrived is not what was approved");
        }
    }
}
