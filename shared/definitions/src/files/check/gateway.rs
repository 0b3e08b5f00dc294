//! What is wrong with a gateway.

use std::collections::BTreeSet;

use leasehold_base::id::Name;

use super::checker::Check;
use crate::{
    definition::{Definition, Kind},
    gateway::{Gateway, RESULT_TOOL},
};

impl Check<'_> {
    pub(super) fn gateway(&mut self, name: &Name, gateway: &Gateway) {
        match Gateway::agent_name(name) {
            Some(agent) => {
                let message = format!("its calls are tasks of `{agent}`, which is the name of an agent");
                self.unless(!self.all.contains_key(&(Kind::Agent, agent)), "", message);
            }
            None => self.unless(false, "", "has a name of over 120 characters"),
        }
        self.unless(gateway.tools.len() + gateway.agents.len() > 0, "", "needs `tools` or `agents`");
        self.unless(gateway.wait <= Gateway::MAX_WAIT, "wait", format!("may be at most {}", Gateway::MAX_WAIT));
        let message = "is shorter than `dedupe`, so a repeated write would not find its task";
        self.unless(gateway.retention.is_none_or(|kept| kept >= gateway.dedupe), "retention", message);
        let mut offered = BTreeSet::from([RESULT_TOOL]);
        for (key, kind, names) in [("tools", Kind::Tool, &gateway.tools), ("agents", Kind::Agent, &gateway.agents)] {
            for (index, name) in names.iter().enumerate() {
                let path = format!("{key}.{index}");
                self.unless(offered.insert(name), &path, format!("the gateway already offers a `{name}`"));
                if let Some(Definition::Tool(tool)) = self.known(&path, kind, name) {
                    let message =
                        "its `allow` reads `input`, which here is only the caller's own `tool` and `arguments`";
                    self.warn_if(tool.allow.as_ref().is_some_and(|rule| rule.uses("input")), &path, message);
                }
            }
        }
    }
}
