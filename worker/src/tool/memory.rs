//! The built-in `remember`, once its user has approved it.

use futures::future::BoxFuture;
use leasehold_base::{
    fault::{Failure, Fault},
    id::Name,
    payload::Payload,
};
use leasehold_engine::model::{attempt::Attempt, outcome::Outcome, protocol::CallStatus};
use serde::Deserialize;

use super::interface::{Invocation, Transport};

pub(super) struct Remember;

#[derive(Deserialize)]
struct Arguments {
    name: Name,
    content: String,
}

impl Transport for Remember {
    fn attempt<'a>(&'a self, Invocation { item, call, .. }: Invocation<'a>) -> BoxFuture<'a, Result<Attempt, Fault>> {
        Box::pin(async move {
            let unfit = || Fault::permanent("invalid_arguments", "`name` is not a valid name");
            let (Arguments { name, content }, task) = (call.arguments.read().ok_or_else(unfit)?, &item.snapshot.task);
            item.check_lease()?;
            let stored = item.worker.store.remember((&task.tenant, &task.owner), name, content).await;
            Ok(match stored.map_err(|error| Fault::uncertain("database_unavailable", error.to_string()))? {
                Ok(_) => Outcome::new(CallStatus::Succeeded, Payload::of(&"remembered")).into(),
                Err(refusal) => Outcome::failed(Failure::new(refusal.code, refusal.message), Payload::NULL).into(),
            })
        })
    }
}
