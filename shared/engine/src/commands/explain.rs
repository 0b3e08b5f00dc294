//! What the gate would do with a call, and why. It changes nothing.

use leasehold_base::{
    effort,
    fault::Failure,
    id::{Name, Tag, Tenant, UserName, did_you_mean},
    json::empty_object,
    payload::Payload,
    refusal::Refusal,
    text::counted,
    word_enum,
};
use leasehold_definitions::{
    agent::Agent,
    allowance::Over,
    definition::Kind,
    tool::{Risk, Tool},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{lifecycle::builder::TaskBuilder, transition::Context};
use crate::{
    model::{
        allowance::Draw,
        call::Call,
        outcome::Outcome,
        protocol::{CallStatus, Proposal},
        spec::TaskSpec,
        task::Task,
    },
    policy::{
        draws,
        gate::{self, Gate},
        tiers::{self, Standing},
    },
};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TrialCall {
    #[serde(default = "empty_object")]
    pub arguments: Value,
    /// The task's owner. The caller, unless stated.
    pub user: Option<UserName>,
    /// The task's input, for rules that read it.
    #[serde(default = "empty_object")]
    pub input: Value,
    /// The untrusted tools whose results the task has read.
    #[serde(default)]
    pub untrusted: Vec<Name>,
}

word_enum! {
    #[schema(as = GateVerdict)]
    pub enum Verdict {
        Sent,
        Review,
        Handoff,
        Denied,
        Invalid,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Explanation {
    pub verdict: Verdict,
    /// Each a sentence, in the order of the checks.
    pub reasons: Vec<String>,
    /// What the planner would be told of a call that is `denied` or `invalid`.
    pub error: Option<Failure>,
    pub approvers: u8,
    /// What each approver must hold.
    pub permission: Option<Tag>,
    pub target: Option<String>,
    pub impact: Option<String>,
    pub allowances: Vec<Draw>,
    /// What would apply if it went to people.
    #[serde(skip)]
    of_people: (u8, Option<Tag>),
}

impl TrialCall {
    /// As if no allowance had been used; [`Explanation::after`] completes it. `cx.owner` holds the owner's grants.
    pub fn explain(self, name: &str, owner: (&Tenant, &UserName), cx: Context) -> Result<Explanation, Refusal> {
        let (_, tool) = cx.catalog.tool(name).ok_or_else(|| {
            let hint = did_you_mean(name, cx.catalog.names(Kind::Tool).map(|name| &**name));
            Refusal { message: format!("there is no such tool{hint}"), ..Refusal::not_found("tool") }
        })?;
        let is_untrusted = |name: &&Name| cx.catalog.tool(name).is_some_and(|(_, tool)| tool.result.untrusted);
        if let Some(other) = self.untrusted.iter().find(|name| !is_untrusted(name)) {
            let hint = did_you_mean(other, cx.catalog.names(Kind::Tool).filter(is_untrusted).map(|name| &**name));
            return Err(Refusal::invalid("invalid_body", format!("`{other}` is no untrusted tool{hint}")));
        }
        let agent = json!({"planner": {"workflow": []}, "tools": [name], "memory": tool.is_memory()});
        let agent: Agent = serde_json::from_value(agent).expect("a valid definition");
        let spec = TaskSpec { input: Payload::of(&self.input), ..TaskSpec::default() };
        let mut task = TaskBuilder::new((Name::default_queue(), 0, &agent), owner.0, owner.1, spec, cx)?.task;
        task.progress.untrusted.extend(self.untrusted);
        let call = Call::draft((cx.new_id)().into(), 1, 0, &Proposal::new(name, self.arguments), cx.now);

        let (reasons, error, approvers, permission, target, impact, allowances, of_people) = Default::default();
        let verdict = Verdict::Sent;
        let mut it =
            Explanation { verdict, reasons, error, approvers, permission, target, impact, allowances, of_people };
        let gate = Gate { catalog: cx.catalog, agent: &agent, owner: cx.owner };
        if let Err(outcome) = effort::as_one_step(|| it.follow(&gate, &task, &call, tool)) {
            it.refuse(*outcome);
        }
        Ok(it)
    }
}

impl Explanation {
    fn follow(&mut self, gate: &Gate, task: &Task, call: &Call, tool: &Tool) -> Result<(), Box<Outcome>> {
        gate.check(task, call)?;
        self.reasons.push(format!("The arguments fit, and {} may use the tool.", task.owner));
        self.reasons.extend(tool.disabled.then(|| "The tool is disabled, so the call would wait for it.".into()));
        if !tool.risk.is_write() {
            self.reasons.push(format!("An {} call is a read, which needs no approval.", tool.risk));
            return Ok(());
        }
        let request = gate::request_to_approve(task, call, tool)
            .map_err(|message| Outcome::error(CallStatus::Invalid, "invalid_arguments", message))?;
        (self.target, self.impact) = (Some(request.target), request.impact);
        if tool.risk == Risk::R4 {
            self.verdict = Verdict::Handoff;
            self.reasons.push("An R4 call is only ever done by a person.".into());
            return Ok(());
        }
        let (standing, tier) = (tiers::standing(task, call, tool)?, tiers::for_people(task, call, tool));
        self.allowances = draws::of(task, call, tool, gate.catalog)?;
        let tier = if standing == Standing::Applies { tier.unwrap_or_default() } else { tier? };
        let permission = tier.and_then(|tier| tier.permission.clone()).or(tool.approval.permission.clone());
        self.of_people = (tier.map_or(1, |tier| tier.approvers), permission);
        if standing == Standing::Applies {
            self.reasons.push("A standing approval covers it.".into());
            return Ok(());
        }
        let withheld = "A standing approval would cover it, but the task has read untrusted content.";
        self.reasons.extend((standing == Standing::Withheld).then(|| withheld.into()));
        self.reasons.push(match tier.map(|tier| (&tier.when, counted(tier.approvers, "approver"))) {
            Some((Some(when), count)) => format!("The tier `{}` matches, and asks for {count}.", when.source()),
            Some((None, count)) => format!("The tier for all other calls asks for {count}."),
            None if tool.risk == Risk::R3 => "An R3 call needs one approver other than its owner.".into(),
            None => "An R2 call needs one approver, who may be its owner.".into(),
        });
        self.ask_people();
        Ok(())
    }

    fn ask_people(&mut self) {
        (self.verdict, (self.approvers, self.permission)) = (Verdict::Review, self.of_people.clone());
    }

    fn refuse(&mut self, outcome: Outcome) {
        self.verdict = if outcome.status == CallStatus::Denied { Verdict::Denied } else { Verdict::Invalid };
        self.reasons.extend(outcome.error.iter().map(|error| format!("It is {}: {}.", outcome.status, error.message)));
        (self.error, self.approvers, self.permission) = (outcome.error, 0, None);
    }

    /// With its draws set against what is used.
    pub fn after(mut self, allowances: Vec<Draw>) -> Self {
        match draws::in_the_way(&allowances, None) {
            _ if self.error.is_some() => {}
            Some(draw) if draw.over == Over::Deny => self.refuse(draws::denial(draw)),
            Some(draw) => {
                self.reasons.push(format!("It goes beyond `{}`, which someone else must approve.", draw.allowance));
                self.ask_people();
            }
            None => {}
        }
        Self { allowances, ..self }
    }
}
