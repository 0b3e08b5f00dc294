//! A queued task needs an app that has no connection.

use leasehold_base::id::Name;
use leasehold_definitions::destination::{Destination, DestinationKind, Line};

use super::{transition::Transition, unavailable};

pub(super) fn handle(t: &mut Transition, app: &Name) {
    let line = Line::of(Destination::new(DestinationKind::App, app));
    for work in t.task.work(t.cx.catalog) {
        if t.task.queue_for(work, t.agent, t.cx.catalog).app() == Some(app) {
            unavailable::handle(t, work.call(), &line);
        }
    }
}
