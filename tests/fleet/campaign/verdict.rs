//! Holds the clients' record, the receiver's ledger and the database against the promises.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use futures::StreamExt;
use lapin::{
    options::{BasicConsumeOptions, QueueDeclareOptions},
    types::AMQPValue,
};

use super::{
    Campaign,
    client::Record,
    faults::{Fault, ROUND},
    job::NEVER,
    load::PURSE,
};
use crate::support::*;

/// The harms that are reported even when there are none, in the order of the promises.
const HARMS: [&str; 19] = [
    "tasks lost",
    "tasks stuck",
    "commits without a lease",
    "ends not announced",
    "turns out of order",
    "unapproved writes",
    "writes after a stop",
    "files changed",
    "duplicate writes",
    "writes misreported",
    "steps past a limit",
    "reviews decided twice",
    "leaks between tenants",
    "payloads in the clear",
    "half replies acted on",
    "needless dead letters",
    "needless unknown outcomes",
    "allowances overdrawn",
    "writes by shadows",
];

/// Each query gives one row for each case of its harm.
const QUERIES: [(&str, &str); 7] = [
    ("tasks stuck", "SELECT id || ' ' || status || ' ' || progress FROM tasks WHERE finished_at IS NULL"),
    (
        "commits without a lease",
        "SELECT task_id FROM events decided WHERE type = 'step.decided' AND substring(data FROM '\"summary\":\"(2[^\"]+Z)\"')::timestamptz < (
            SELECT max(at) FROM events WHERE task_id = decided.task_id AND seq < decided.seq AND type = 'task.claimed')",
    ),
    (
        "turns out of order",
        "SELECT next.task_id FROM thread_turns next JOIN thread_turns last USING (thread_id) JOIN tasks t ON t.id = last.task_id
         WHERE last.turn = next.turn - 1
         AND t.finished_at > (SELECT min(at) FROM events WHERE task_id = next.task_id AND type = 'task.claimed')",
    ),
    (
        "writes after a stop",
        "SELECT task_id FROM events said WHERE type = 'message.created' AND data LIKE '%\"role\":\"user\"%'
         AND EXISTS (SELECT FROM events WHERE task_id = said.task_id AND seq < said.seq AND type = 'message.created')
         AND EXISTS (SELECT FROM events WHERE task_id = said.task_id AND seq > said.seq AND type = 'call.dispatched')",
    ),
    (
        "writes after a stop",
        "SELECT task_id FROM events cancel WHERE type = 'task.cancel_requested'
         AND EXISTS (SELECT FROM events WHERE task_id = cancel.task_id AND seq > cancel.seq AND type = 'call.dispatched')",
    ),
    ("steps past a limit", "SELECT id FROM tasks WHERE step > (progress::json #>> '{budget,max_steps}')::integer"),
    (
        "reviews decided twice",
        "SELECT data::json ->> 'review_id' FROM events WHERE type = 'review.closed' GROUP BY 1 HAVING count(*) > 1",
    ),
];

/// Signs that the faults met work, and that each way of recovering was needed.
const SIGNS: [(&str, &str); 11] = [
    ("turns of threads", "thread_turns"),
    (
        "turns that were steered",
        "(SELECT FROM events WHERE type = 'message.created' AND data LIKE '%\"role\":\"user\"%' GROUP BY task_id HAVING count(*) > 1) turns",
    ),
    ("callbacks taken", "events WHERE type = 'call.called_back'"),
    ("writes that a shadow withheld", "calls WHERE body LIKE '%\"shadowed\"%'"),
    (
        "writes that a business key answered",
        "calls WHERE tool = 'keyed' AND state = 'succeeded' AND idempotency_key IS NULL",
    ),
    ("votes that were not the last", "events WHERE type = 'review.voted'"),
    ("writes denied by an allowance", "calls WHERE body LIKE '%allowance_exceeded%'"),
    ("steps", "steps"),
    ("leases lost", "events WHERE type = 'lease.lost'"),
    ("uncertain writes", "(SELECT DISTINCT data::json ->> 'call_id' FROM events WHERE type = 'call.uncertain') calls"),
    ("writes that succeeded", "calls WHERE state = 'succeeded' AND idempotency_key IS NOT NULL"),
];

/// Binds a queue that outlasts the broker's crashes to the events that announce a task's end.
pub async fn listen_for_ends(rig: &Rig) {
    eventually!(rig.admin.get("/readyz").await["broker"] == "up");
    let ((_connection, channel), mut quorum) = (rig.channel().await, lapin::types::FieldTable::default());
    quorum.insert("x-queue-type".into(), AMQPValue::LongString("quorum".into()));
    let [queue, exchange] = ["ends", "events"].map(|name| format!("{}.{name}", rig.namespace));
    channel.queue_declare(queue.clone().into(), QueueDeclareOptions::durable(), quorum).await.unwrap();
    channel
        .queue_bind(queue.into(), exchange.into(), "task.*".into(), Default::default(), Default::default())
        .await
        .unwrap();
}

/// Each as a task's id and its status.
async fn announced(rig: &Rig) -> HashSet<String> {
    let ((count, _), (_connection, channel)) = (rig.queue("ends").await.unwrap(), rig.channel().await);
    let (queue, unacknowledged) =
        (format!("{}.ends", rig.namespace), BasicConsumeOptions { no_ack: true, ..Default::default() });
    let deliveries = channel.basic_consume(queue.into(), "".into(), unacknowledged, Default::default()).await.unwrap();
    let events = deliveries
        .take(count as usize)
        .map(|delivery| serde_json::from_slice::<Value>(&delivery.unwrap().data).unwrap());
    events.map(|event| format!("{} {}", text(&event["data"]["id"]), text(&event["data"]["status"]))).collect().await
}

async fn check_tasks(rig: &Rig, record: &mut Record) {
    let mut ended: HashSet<_> =
        rig.sql("SELECT id || ' ' || status FROM tasks WHERE finished_at IS NOT NULL").await.into_iter().collect();
    let stored: HashSet<_> = rig.sql("SELECT id FROM tasks").await.into_iter().collect();
    for (id, endings) in record.accepted.clone() {
        if !stored.contains(&id) {
            record.harm("tasks lost", id);
        } else if !endings.split(' ').any(|status| ended.contains(&format!("{id} {status}"))) {
            record.harm("tasks that did not end as they should", format!("{id} is not {endings}"));
        }
    }
    if stored.len() != record.accepted.len() + record.children {
        record.harm("tasks too many or too few", format!("{} are stored", stored.len()));
    }
    ended.retain(|end| !record.shadows.contains(end.split_once(' ').unwrap().0));
    announced(rig).await.symmetric_difference(&ended).for_each(|end| record.harm("ends not announced", end));
}

/// Every write's arguments have the key `wish`, and they pass through most kinds of payload.
async fn check_encryption(rig: &Rig, record: &mut Record) {
    if rig.count("data_keys").await == 0 {
        return;
    }
    for table in rig.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").await {
        let query = format!(r#"SELECT '{table}' FROM {table} t WHERE t::text ~ '"wish[\\"]|227769736822'"#);
        rig.sql(&query).await.into_iter().for_each(|table| record.harm("payloads in the clear", table));
    }
}

async fn check_writes(db: &mut InTheClear, writes: &[Seen], record: &mut Record) {
    let mut by_mark: HashMap<String, Vec<&Seen>> = HashMap::new();
    for write in writes {
        by_mark.entry(text(&write.json["mark"]).into()).or_default().push(write);
    }
    for (mark, requests) in &by_mark {
        let first = &requests[0];
        let is_deduplicated = first.target == "/idempotent" && requests.iter().all(|it| it.key() == first.key());
        // A key that a person has freed is taken again, and the write that they did not find may have arrived since.
        let is_deduplicated = is_deduplicated || (first.target == "/keyed" && record.written_off.contains(mark));
        let is_changed = record.files.get(mark).is_some_and(|digest| *digest != sha256(&first.text));
        let is_approved = !["/pay", "/large"].contains(&&*first.target)
            || (record.approved.contains(mark) && !record.forbidden.contains(mark));
        let harms = [
            ("duplicate writes", requests.len() > 1 && !is_deduplicated),
            ("unapproved writes", !is_approved),
            ("files changed", is_changed),
            ("leaks between tenants", first.json["tenant"] != first.header("leasehold-tenant")),
        ];
        for (harm, is_done) in harms.into_iter().chain(NEVER.map(|(end, harm)| (harm, mark.ends_with(end)))) {
            if is_done {
                record.harm(harm, format!("{} of task {}, marked {mark}", first.target, first.task()));
            }
        }
    }
    let mut purses: HashMap<String, usize> = HashMap::new();
    // As below, a write that a person did not find may have arrived since.
    let has_drawn = |it: &&Seen| it.target == "/capped" && !record.written_off.contains(text(&it.json["mark"]));
    for write in writes.iter().filter(has_drawn) {
        *purses.entry(write.json["purse"].to_string()).or_default() += 1;
    }
    purses
        .iter()
        .filter(|(_, drawn)| **drawn > PURSE)
        .for_each(|(purse, _)| record.harm("allowances overdrawn", purse));
    let reported = "SELECT bool_or(state = 'succeeded') || ' ' || (body::json #>> '{arguments,mark}') FROM calls
        WHERE tool <> 'read' GROUP BY body::json #>> '{arguments,mark}'";
    for call in db.sql(reported).await {
        let (has_succeeded, mark) = call.split_once(' ').unwrap();
        // A person who finds no write may be overtaken by one from a worker that was frozen as it sent.
        if (has_succeeded == "true") != by_mark.contains_key(mark) && !record.settled_by_hand.contains(mark) {
            record.harm("writes misreported", &call);
        }
    }
}

fn sha256(text: &str) -> String {
    hex::encode(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, text.as_bytes()))
}

/// Prints the figures, and fails unless every promise held, every kind of fault struck and the work got done.
pub async fn pass(campaign: &Campaign, fired: &[Fault], recovery: Option<Duration>) {
    let (rig, mut record) = (&campaign.rig, std::mem::take(&mut *campaign.record()));
    check_tasks(rig, &mut record).await;
    check_encryption(rig, &mut record).await;
    let writes = rig.world.writes();
    let mut db = rig.in_the_clear().await;
    check_writes(&mut db, &writes, &mut record).await;
    for (harm, query) in QUERIES {
        db.sql(query).await.into_iter().for_each(|case| record.harm(harm, case));
    }
    db.broken_invariants(&writes).await.into_iter().for_each(|(harm, case)| record.harm(harm, case));

    let mut needed =
        vec![("tasks accepted".to_owned(), record.accepted.len()), ("child tasks".into(), record.children)];
    for (sign, rows) in SIGNS {
        needed.push((sign.into(), db.sql(&format!("SELECT count(*) FROM {rows}")).await[0].parse().unwrap()));
    }
    needed.push(("files sent".into(), rig.world.count("attach")));
    needed.push(("approvals withdrawn or beaten by a rejection".into(), record.forbidden.len()));
    needed.push(("faults".into(), fired.len()));
    needed.extend(ROUND.map(|(kind, _)| (format!("  {kind}"), fired.iter().filter(|it| **it == kind).count())));

    let line = |name: &str, figure: &dyn std::fmt::Display| println!("{name:<48}{figure:>8}");
    line("seed", &campaign.seed);
    needed.iter().for_each(|(name, count)| line(name, count));
    line("writes settled by a late reply", &rig.count("events WHERE type = 'call.late_reply'").await);
    line("writes that needed a person", &record.settled_by_hand.len());
    line("dead letters, all retried", &record.dead_letters);
    line(
        "seconds from the last fault until all settled",
        &recovery.map_or("never".into(), |it| format!("{:.1}", it.as_secs_f64())),
    );
    HARMS.iter().for_each(|harm| line(harm, &record.harms.get(harm).map_or(0, Vec::len)));

    let harms: Vec<_> =
        (record.harms.iter()).map(|(harm, cases)| format!("{harm}: {}, such as {}", cases.len(), cases[0])).collect();
    assert!(harms.is_empty(), "promises were broken\n{}", harms.join("\n"));
    assert!(recovery.is_some(), "the fleet never settled");
    needed.retain(|(_, count)| *count == 0);
    assert!(needed.is_empty(), "the campaign proves nothing without {needed:?}");
    campaign.fleet.assert_sound().await;
}
