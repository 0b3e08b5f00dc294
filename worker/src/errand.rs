//! One piece of a task's work: a request to its planner or to a tool. An errand commits nothing; it only reports.

use std::sync::Arc;

use leasehold_domain::{
    attempt::{Attempt, Finding},
    call::Call,
    definition::{
        agent::{Agent, PlannerKind},
        pacing::Throttle,
        secret::Secret,
        tool::Tool,
    },
    engine::Work,
    fault::Fault,
    history::History,
    id::CallId,
    protocol::Decision,
    task::Delay,
};
use leasehold_outbound::{secrets::Secrets, signing};
use leasehold_store::Snapshot;

use crate::{Worker, heartbeat::Beat, observe, planner, throttles::Slots, tool};

pub(crate) struct Errand {
    pub worker: Arc<Worker>,
    /// The task as committed when the errand started.
    pub snapshot: Arc<Snapshot>,
    pub beat: Beat,
    pub slots: Slots,
}

pub(crate) enum Report {
    Decided(Box<Decision>),
    PlannerFailed(Fault),
    /// No throttle holds the write back, so it may be dispatched.
    Cleared,
    Attempted(CallId, Attempt),
    LookedUp(CallId, Finding),
    Throttled(Delay),
    Broken(leasehold_store::Error),
}

impl Errand {
    /// `history` is given for `Work::Plan`.
    pub async fn perform(&self, work: Work, history: Option<Arc<History>>) -> Report {
        if let Some(throttle) = self.throttle(work) {
            match self.slots.take(Some(work), &throttle).await {
                Ok(None) => {}
                Ok(Some(delay)) => return Report::Throttled(delay),
                Err(error) => return Report::Broken(error),
            }
        }
        observe::request(self, work, std::pin::pin!(self.request(work, history))).await
    }

    async fn request(&self, work: Work, history: Option<Arc<History>>) -> Report {
        match work {
            Work::Plan(step) => {
                let decided = planner::decide(self, step, &history.unwrap_or_default()).await;
                decided.map_or_else(Report::PlannerFailed, |decision| Report::Decided(decision.into()))
            }
            Work::Dispatch(_) => Report::Cleared,
            Work::Read(id) | Work::Send(id) => Report::Attempted(id, Box::pin(tool::attempt(self, id)).await),
            Work::Lookup(id) => Report::LookedUp(id, Box::pin(tool::look_up(self, id)).await),
        }
    }

    /// Limits are always the current ones, whichever version the work is for.
    fn throttle(&self, work: Work) -> Option<Throttle> {
        let catalog = &self.snapshot.catalog;
        match (work, self.agent().planner.kind()) {
            (Work::Plan(_), PlannerKind::Model(name)) if self.snapshot.task.brief.undo.is_none() => {
                catalog.model(name)?.1.throttle(name)
            }
            (Work::Read(id) | Work::Dispatch(id), _) => {
                let name = &self.call(id).0.tool;
                catalog.tool(name)?.1.throttle(name)
            }
            _ => None,
        }
    }

    pub fn agent(&self) -> &Agent {
        let Snapshot { task, catalog, .. } = &*self.snapshot;
        catalog.agent_at(&task.agent, task.agent_version).expect("a transition has found it")
    }

    /// With the version of the tool that it was admitted or sent under.
    pub fn call(&self, id: CallId) -> (&Call, &Tool) {
        let Snapshot { task, catalog, .. } = &*self.snapshot;
        let call = task.call(id).and_then(|call| Some((call, call.admitted_tool(catalog)?)));
        call.expect("work is only listed for an admitted call")
    }

    pub fn secrets(&self) -> Secrets {
        Secrets::of(&self.snapshot.task.tenant)
    }

    /// Who a request is for, as headers. They come from the task, never from arguments.
    pub fn identity(&self) -> Vec<(String, String)> {
        let task = &self.snapshot.task;
        let known = leasehold_telemetry::current_traceparent().or_else(|| task.brief.traceparent.clone());
        vec![
            ("leasehold-tenant".into(), task.tenant.to_string()),
            ("leasehold-user".into(), task.owner.to_string()),
            ("leasehold-task".into(), task.id.to_string()),
            ("traceparent".into(), known.unwrap_or_else(|| leasehold_telemetry::traceparent(None))),
        ]
    }

    pub async fn signature(
        &self,
        secrets: &mut Secrets,
        secret: Option<&Secret>,
        id: &str,
        body: &[u8],
    ) -> Result<Vec<(String, String)>, Fault> {
        let Some(secret) = secret else { return Ok(Vec::new()) };
        Ok(signing::sign(&secrets.reveal(secret).await?, id, self.snapshot.now(), body)?.into())
    }

    /// The last thing before a request leaves. A process that was frozen must not send on a lease that has run out.
    pub fn check_lease(&self) -> Result<(), Fault> {
        if self.beat.is_live() {
            Ok(())
        } else {
            Err(Fault::not_sent("lease_lost", "the lease ran out before sending"))
        }
    }
}
