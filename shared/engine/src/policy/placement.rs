//! Which workers can do a piece of work.

use leasehold_base::{id::Name, queue::Queue};
use leasehold_definitions::{agent::Agent, catalog::Catalog};

use super::work::Work;
use crate::model::task::Task;

impl Task {
    /// `agent` is the task's own. A task stays on the build of its last decision, also for that app's tools.
    pub fn queue_for(&self, work: Work, agent: &Agent, catalog: &Catalog) -> Queue {
        let Some(app) = self.app_for(work, agent, catalog) else { return Queue::Named(agent.queue.clone()) };
        let build = self.progress.build.clone().filter(|_| agent.planner.app.as_ref() == Some(app));
        Queue::App { app: app.clone(), build }
    }

    fn app_for<'a>(&self, work: Work, agent: &'a Agent, catalog: &'a Catalog) -> Option<&'a Name> {
        let Some(id) = work.call() else { return agent.planner.app.as_ref().filter(|_| self.spec.undo.is_none()) };
        let tool = self.call(id)?.admitted_tool(catalog)?;
        let has_own_url = matches!(work, Work::Lookup(_)) && tool.lookup.as_ref()?.url.is_some();
        tool.app.as_ref().filter(|_| !has_own_url)
    }
}
