//! What every way to reach a tool provides. A new one implements [`Transport`] in a file beside this one.

use futures::future::BoxFuture;
use leasehold_base::fault::Fault;
use leasehold_definitions::tool::Tool;
use leasehold_engine::model::{attempt::Attempt, call::Call};
use leasehold_outbound::secrets::Secrets;

use crate::work_item::WorkItem;

/// One attempt at a call.
pub(super) struct Invocation<'a> {
    pub item: &'a WorkItem,
    pub call: &'a Call,
    /// The version that the call was admitted under.
    pub tool: &'a Tool,
    /// Whatever is revealed through this is taken out of results and of a fault's message.
    pub secrets: &'a mut Secrets,
}

pub(super) trait Transport: Sync {
    /// Makes one request within the tool's timeout, with [`WorkItem::check_lease`] as the last thing before it.
    /// `Answer::judge` turns a reply into an attempt. A fault may be `NotSent` only if the tool cannot have run, since
    /// a write is then sent again.
    fn attempt<'a>(&'a self, invocation: Invocation<'a>) -> BoxFuture<'a, Result<Attempt, Fault>>;
}
