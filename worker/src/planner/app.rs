//! A planner that an app serves over its connection.

use leasehold_base::fault::Fault;
use leasehold_engine::model::protocol::StepRequest;
use leasehold_outbound::secrets::Secrets;

use super::own_code::Link;
use crate::{
    apps::{
        connection::Purpose,
        messages::{Reply, ToApp},
    },
    deltas::DeltaSender,
    work_item::WorkItem,
};

pub(super) struct App;

impl Link for App {
    async fn exchange(&self, item: &WorkItem, request: &StepRequest<'_>, _: &mut Secrets) -> Result<Reply, Fault> {
        let deltas = DeltaSender::new(item.worker.relay.clone(), &item.snapshot.task, true);
        item.app_slot()?
            .ask(Purpose::Step(deltas.into()), |id| ToApp::Plan { id, request, traceparent: item.traceparent() })
            .await
    }
}
