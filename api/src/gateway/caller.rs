//! Who calls a gateway, and how their call becomes a task.

use axum::{extract::FromRequestParts, http::request::Parts};
use leasehold_base::{
    effort,
    id::{Name, Tag, TaskId},
    refusal::Refusal,
};
use leasehold_engine::{
    access::Role,
    commands::{GatewayCall, OpenGateway},
    model::task::Task,
};
use leasehold_store::{Authenticated, Idempotency, VisibleTask};

use crate::{
    extract::{Newcomers, Path, identify, only_for},
    problem::{Answer, Problem},
    state::{Api, Shared},
};

/// A member, at the gateway that the path names.
pub(crate) struct GatewayCaller {
    pub by: Authenticated,
    name: Name,
}

pub(crate) struct Submitted {
    pub task: Task,
    /// The task is that of an earlier call.
    pub is_repeat: bool,
}

impl FromRequestParts<Shared> for GatewayCaller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Answer<Self> {
        let Path(name) = Path::<Name>::from_request_parts(parts, api).await?;
        let resource = Self::resource(api, &name);
        let by = identify(api, (&parts.headers, &parts.extensions), Some(&resource), Newcomers::Refused).await?;
        if let Some(other) = by.gateway.as_ref().filter(|only| **only != name) {
            return Err(only_for(other).into());
        }
        by.principal.require(Role::Member)?;
        OpenGateway::find(&name, &by.catalog)?;
        Ok(Self { by, name })
    }
}

impl GatewayCaller {
    /// The gateway's URL. A token that has it as its audience is good for nothing else.
    pub fn resource(api: &Api, name: &Name) -> String {
        api.url_of(&format!("/mcp/{name}"))
    }

    pub fn gateway(&self) -> OpenGateway<'_> {
        OpenGateway::find(&self.name, &self.by.catalog).expect("it was found in this very catalog")
    }

    pub async fn submit(
        &self,
        api: &Api,
        call: &GatewayCall,
        key: Option<Tag>,
        traceparent: Option<&str>,
    ) -> Answer<Submitted> {
        let (by, gateway) = (&self.by, self.gateway());
        let (may_write, digest) = (call.may_write(gateway, &by.catalog), call.digest(&self.name));
        let untrusted = match may_write {
            true => api.store.untrusted_reads(&by.principal, gateway.definition.untrusted_for).await?,
            false => Vec::new(),
        };
        let traceparent = Some(leasehold_telemetry::traceparent(traceparent));
        let new = effort::as_one_step(|| call.admit((&by.principal, untrusted), gateway, traceparent, by.context()));
        let id = new.as_ref().ok().map(|new| new.task.id);
        let task = match key.map(|key| Idempotency { key, request_digest: digest.clone() }) {
            None if may_write => {
                api.store.submit_unless_repeated(by, new?, (digest, gateway.definition.dedupe)).await??
            }
            key => api.store.submit_admitted(by, new.map(|new| vec![new]), key.as_ref()).await??.remove(0),
        };
        Ok(Submitted { is_repeat: Some(task.id) != id, task })
    }

    pub async fn task(&self, api: &Api, id: TaskId) -> Answer<VisibleTask> {
        own_task(api, (&self.by, &self.name), id).await
    }
}

/// A gateway's caller sees only what they started through it, whatever else their user may see.
async fn own_task(api: &Api, (by, gateway): (&Authenticated, &Name), id: TaskId) -> Answer<VisibleTask> {
    let task = api.store.task(&by.principal, id).await?.ok();
    let is_own = |task: &VisibleTask| task.owner == by.principal.user && task.spec.gateway.as_ref() == Some(gateway);
    let task = task.filter(is_own).ok_or_else(|| Refusal::not_found("task"))?;
    // It may be fetched before it ends, or long after.
    api.store.note_untrusted_reads(&task, &task.untrusted_in_output(&by.catalog)).await?;
    Ok(task)
}

/// Any caller, or one with a gateway's key who follows a call.
pub(crate) struct TaskReader(Authenticated);

impl FromRequestParts<Shared> for TaskReader {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Answer<Self> {
        identify(api, (&parts.headers, &parts.extensions), None, Newcomers::Refused).await.map(Self)
    }
}

impl TaskReader {
    pub async fn of(self, api: &Api, id: TaskId) -> Answer<Authenticated> {
        if let Some(gateway) = &self.0.gateway {
            own_task(api, (&self.0, gateway), id).await?;
        }
        Ok(self.0)
    }
}
