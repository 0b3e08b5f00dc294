//! Turns the change of one task into rows. The caller makes their text, so that a batch has little left to do.

use leasehold_base::id::TaskId;
use leasehold_base::time::Time;
use leasehold_engine::model::{
    audit::AuditRecord, change::Change, event::TaskEvent, outbox::Outgoing, status::Status, task::Task,
};
use uuid::Uuid;

use super::counters::Counters;
use crate::{
    db::{
        codec::{self, Codec},
        column,
        core::Core,
        named::{Parameters, Row, row},
    },
    outbox::row::OutboxRow,
};

row! {
    struct TaskRow {
        id: Uuid,
        tenant: String,
        owner: String,
        agent: String,
        agent_version: i32,
        queue: String,
        status: &'static str,
        step: i32,
        last_event: i64,
        wake_at: Option<Time>,
        last_try: bool,
        progress: String,
        /// When the change was made.
        at: Time,
    }
}

row! {
    struct EventRow { seq: i64, kind: &'static str, data: String }
}

row! {
    struct AuditRow { id: Uuid, actor: Option<String>, via: Option<String>, action: String, outcome: &'static str, detail: String }
}

row! {
    struct OutgoingRow { id: Uuid, recipient: Option<Uuid>, body: String }
}

/// What both a new task and a changed one write.
pub(super) struct CommonRows {
    task: TaskRow,
    events: Vec<EventRow>,
    audit: Vec<AuditRow>,
    outgoing: Vec<OutgoingRow>,
    /// For the relay, once they are committed.
    outbox: Vec<OutboxRow>,
    moved: Option<(TaskId, Status)>,
    counters: Counters,
}

impl CommonRows {
    pub fn new(core: &Core, task: &Task, change: &Change, published: &[Outgoing], at: Time) -> Self {
        let first_seq = task.last_event + 1 - change.events.len() as i64;
        let codec = core.codec();
        let event = |(seq, event): (_, &TaskEvent)| EventRow {
            seq,
            kind: event.kind(),
            data: codec.seal(column::EVENT, task.id, event),
        };
        let outbox: Vec<_> = published.iter().chain(&change.outbox).filter_map(|it| core.outbox_row(it)).collect();
        Self {
            task: TaskRow::new(codec, task, at),
            events: (first_seq..).zip(&change.events).map(event).collect(),
            audit: change.events.iter().filter_map(TaskEvent::audit_record).map(AuditRow::new).collect(),
            outgoing: outbox.iter().map(|row| OutgoingRow::new(codec, row)).collect(),
            outbox,
            moved: (!core.has_broker && task.status != Status::Running).then_some((task.id, task.status)),
            counters: Counters::of(task, change),
        }
    }

    pub fn bind<'a>(all: impl Iterator<Item = &'a Self> + Clone) -> Parameters {
        let mut parameters = Parameters::default();
        parameters.one_each("task", all.clone().map(|rows| &rows.task));
        parameters.many_each("event", all.clone().map(|rows| &rows.events[..]));
        parameters.many_each("audit", all.clone().map(|rows| &rows.audit[..]));
        parameters.many_each("outbox", all.map(|rows| &rows.outgoing[..]));
        parameters
    }

    /// Of the columns that can hold payloads.
    pub fn bytes(&self) -> usize {
        let texts = self.events.iter().map(|row| &row.data).chain(self.outgoing.iter().map(|row| &row.body));
        texts.chain([&self.task.progress]).map(String::len).sum()
    }

    /// Does what must wait for the commit.
    pub fn committed(&self, core: &Core) {
        core.hand_over(self.outbox.iter().cloned());
        self.moved.into_iter().for_each(|moved| _ = core.moved.send(moved));
        self.counters.count(&self.task.agent, self.task.status);
    }
}

impl TaskRow {
    fn new(codec: &Codec, task: &Task, at: Time) -> Self {
        Self {
            id: task.id.0,
            tenant: task.tenant.to_string(),
            owner: task.owner.to_string(),
            agent: task.agent.to_string(),
            agent_version: task.agent_version as i32,
            queue: task.queue.to_string(),
            status: task.status.as_str(),
            step: task.step as i32,
            last_event: task.last_event,
            wake_at: task.wake_at,
            last_try: task.last_try,
            progress: codec.seal(column::PROGRESS, task.id, &task.progress),
            at,
        }
    }
}

impl AuditRow {
    fn new(AuditRecord { action, outcome, by, detail }: AuditRecord) -> Self {
        let (actor, via) = by.map_or((None, None), |by| (Some(by.user.to_string()), by.via));
        Self { id: Uuid::now_v7(), actor, via, action, outcome: outcome.as_str(), detail: codec::encode(&detail) }
    }
}

impl OutgoingRow {
    pub fn new(codec: &Codec, row: &OutboxRow) -> Self {
        Self {
            id: row.id,
            recipient: row.recipient().map(|id| id.0),
            body: codec.seal(column::OUTBOX, row.id, &row.outgoing),
        }
    }
}
