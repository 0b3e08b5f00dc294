//! A planner that an app serves over its connection.

use leasehold_base::fault::Fault;
use leasehold_engine::model::protocol::Request;
use leasehold_outbound::secrets::Secrets;

use super::own_code::Link;
use crate::{
    apps::messages::{Reply, ToApp},
    work_item::WorkItem,
};

pub(super) struct App;

impl Link for App {
    async fn exchange(&self, item: &WorkItem, request: &Request<'_>, _: &mut Secrets) -> Result<Reply, Fault> {
        item.app_slot()?.ask(None, |id| ToApp::Plan { id, request, traceparent: item.traceparent() }).await
    }
}
