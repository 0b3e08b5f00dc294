//! Figures that say whether one group of tasks went better than another. They are added up from the tasks' events.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use leasehold_base::{
    json,
    money::Money,
    time::{Span, Time},
    word_enum,
};
use leasehold_definitions::{budget::Usage, catalog::Catalog};
use leasehold_engine::model::status::Status;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    measures::{MeanScore, Percentiles, Rate},
    stats::AgentStats,
    timeline::Event,
};

word_enum! {
    pub enum Grouping {
        Version,
        Model,
        User,
        Tool,
    }
}

/// All that is read of a task's events.
pub const EVENTS_READ: [&str; 9] = [
    "task.parked",
    "task.claimed",
    "step.decided",
    "review.opened",
    "review.closed",
    "call.dispatched",
    "call.attempt_failed",
    "call.uncertain",
    "call.settled",
];

/// What is known of one task.
pub struct Run {
    pub agent: String,
    pub version: u32,
    /// With their tenant.
    pub owner: (String, String),
    pub shadow: bool,
    pub status: Status,
    pub created_at: Time,
    pub finished_at: Option<Time>,
    pub steps: u32,
    pub usage: Usage,
    pub score: Option<f64>,
    pub forked: bool,
    pub compensated: bool,
    pub events: Vec<Event>,
}

/// Only the key that was grouped by is set.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Group {
    #[serde(skip)]
    agent: Option<String>,
    pub version: Option<u32>,
    pub model: Option<String>,
    /// Of the user.
    pub tenant: Option<String>,
    pub user: Option<String>,
    pub tool: Option<String>,
    /// Shadows are always a group of their own.
    pub shadow: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Figures {
    #[serde(flatten)]
    pub group: Group,
    /// Its `agent` is `*` for a group with tasks of several.
    #[serde(flatten)]
    pub totals: AgentStats,
    #[serde(flatten)]
    pub quality: Quality,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Quality {
    /// This, `compensated` and `forked` are of the tasks that ended.
    pub success: Rate,
    pub feedback: MeanScore,
    /// This and the next two are of people's decisions on approvals. Asking for changes counts as revising.
    pub approved: Rate,
    pub revised: Rate,
    pub rejected: Rate,
    pub compensated: Rate,
    pub forked: Rate,
    /// Of the writes that were sent.
    pub unknown_outcomes: Rate,
    /// Of the calls that were made: those that failed, or had an attempt fail.
    pub tool_failures: Rate,
    /// Of the ended tasks that met such a failure: those that succeeded all the same.
    pub recovered: Rate,
    pub steps: Option<Percentiles>,
    pub queue_seconds: Option<Percentiles>,
    pub first_token_seconds: Option<Percentiles>,
    pub duration_seconds: Option<Percentiles>,
    /// Null if any task's cost is unknown.
    pub cost_per_task: Option<Percentiles>,
}

impl Quality {
    pub fn rates(&self) -> [(&'static str, Rate); 9] {
        [
            ("succeeded", self.success),
            ("approved", self.approved),
            ("revised", self.revised),
            ("rejected", self.rejected),
            ("compensated", self.compensated),
            ("forked", self.forked),
            ("unknown outcomes", self.unknown_outcomes),
            ("tool failures", self.tool_failures),
            ("recovered", self.recovered),
        ]
    }

    /// Each with the way to write one of its values.
    #[expect(clippy::type_complexity)]
    pub fn percentiles(&self) -> [(&'static str, Option<Percentiles>, fn(f64) -> String); 5] {
        let time = |seconds: f64| Span::from(Duration::try_from_secs_f64(seconds).unwrap_or_default()).rough();
        [
            ("steps", self.steps, |steps| steps.to_string()),
            ("time in queue", self.queue_seconds, time),
            ("first token", self.first_token_seconds, time),
            ("duration", self.duration_seconds, time),
            ("cost per task", self.cost_per_task, |cost| ((cost * 1e6).round() / 1e6).to_string()),
        ]
    }

    /// A name and a value each.
    pub fn in_words(&self) -> Vec<(&'static str, String)> {
        let spreads = self.percentiles().map(|(name, spread, write)| {
            (name, spread.map_or("-".into(), |it| format!("p50 {}, p95 {}", write(it.p50), write(it.p95))))
        });
        let rates = self.rates().map(|(name, rate)| (name, rate.in_words()));
        rates.into_iter().chain([("feedback", self.feedback.in_words())]).chain(spreads).collect()
    }
}

#[derive(Default)]
pub struct Tally {
    agents: BTreeSet<String>,
    tasks: i64,
    calls: i64,
    failed_calls: i64,
    reviews: i64,
    unsettled: i64,
    usage: Usage,
    quality: Quality,
    scores: Vec<f64>,
    steps: Vec<f64>,
    queued: Vec<f64>,
    first_tokens: Vec<f64>,
    durations: Vec<f64>,
    costs: Vec<f64>,
}

fn seconds(from: Time, to: Time) -> f64 {
    Span::between(from, to).get().as_secs_f64()
}

impl Tally {
    /// With `tool`, only that tool's calls and approvals count.
    pub fn add(&mut self, run: &Run, tool: Option<&str>) {
        let all = |kind: &'static str| run.events.iter().filter(move |event| event.kind == kind);
        let about =
            |kind| all(kind).map(|event| &event.data).filter(move |data| tool.is_none_or(|tool| data["tool"] == tool));
        let ids = |kind| about(kind).filter_map(|data| data["call_id"].as_str()).collect::<BTreeSet<_>>();
        let (sent, uncertain, quality) = (ids("call.dispatched"), ids("call.uncertain"), &mut self.quality);
        let (mut troubled, mut made) = (&uncertain | &ids("call.attempt_failed"), sent.clone());
        for (call, status) in
            about("call.settled").filter_map(|data| data["call_id"].as_str().zip(data["status"].as_str()))
        {
            made.extend(["succeeded", "partial", "failed"].contains(&status).then_some(call));
            troubled.extend((status == "failed").then_some(call));
            (self.calls, self.failed_calls) = (self.calls + 1, self.failed_calls + i64::from(status == "failed"));
        }
        sent.iter().for_each(|call| quality.unknown_outcomes = quality.unknown_outcomes.and(uncertain.contains(call)));
        made.union(&troubled)
            .for_each(|call| quality.tool_failures = quality.tool_failures.and(troubled.contains(call)));
        for decision in about("review.closed")
            .filter(|data| data["kind"] == "approval")
            .filter_map(|data| data["decision"].as_str())
        {
            quality.approved = quality.approved.and(decision == "approve");
            quality.revised = quality.revised.and(["revise", "request_changes"].contains(&decision));
            quality.rejected = quality.rejected.and(decision == "reject");
        }
        self.agents.insert(run.agent.clone());
        self.tasks += 1;
        self.reviews +=
            if tool.is_some() { about("review.closed").count() } else { all("review.opened").count() } as i64;
        self.unsettled += sent.difference(&ids("call.settled")).count() as i64;
        self.usage.add(&run.usage);
        self.scores.extend(run.score);
        // One that first waited for its time or its turn says nothing about the workers.
        self.queued.extend(
            run.events
                .iter()
                .find(|it| ["task.claimed", "task.parked"].contains(&&*it.kind))
                .filter(|it| it.kind == "task.claimed")
                .map(|claimed| seconds(run.created_at, claimed.at)),
        );
        let first_tokens = all("step.decided").filter_map(|step| Span::deserialize(&step.data["first_token"]).ok());
        self.first_tokens.extend(first_tokens.map(|span| span.get().as_secs_f64()));
        // A shadow is cancelled where it would have waited, which is no failure.
        let is_cut_short = run.shadow && run.status == Status::Cancelled;
        let Some(finished_at) = run.finished_at.filter(|_| !is_cut_short) else { return };
        quality.success = quality.success.and(run.status == Status::Succeeded);
        (quality.compensated, quality.forked) =
            (quality.compensated.and(run.compensated), quality.forked.and(run.forked));
        if !troubled.is_empty() {
            quality.recovered = quality.recovered.and(run.status == Status::Succeeded);
        }
        self.steps.push(run.steps.into());
        self.durations.push(seconds(run.created_at, finished_at));
        self.costs.push(run.usage.known_cost.map_or(0.0, Money::approximately));
    }

    pub fn quality(&self) -> Quality {
        Quality {
            feedback: MeanScore::of(&self.scores),
            steps: Percentiles::of(&self.steps),
            queue_seconds: Percentiles::of(&self.queued),
            first_token_seconds: Percentiles::of(&self.first_tokens),
            duration_seconds: Percentiles::of(&self.durations),
            cost_per_task: self.usage.cost().and(Percentiles::of(&self.costs)),
            ..self.quality.clone()
        }
    }

    fn figures(&self, group: Group, approximate: bool) -> Figures {
        let quality = self.quality();
        let totals = AgentStats {
            root_cost: None,
            agent: self.agents.first().filter(|_| self.agents.len() == 1).map_or("*".into(), Clone::clone),
            tasks: self.tasks,
            ended: quality.success.of as i64,
            succeeded: quality.success.count as i64,
            completion_rate: quality.success.rate,
            calls: self.calls,
            failed_calls: self.failed_calls,
            interventions: self.reviews,
            unsettled_writes: self.unsettled,
            p50_seconds: quality.duration_seconds.map(|it| it.p50),
            p95_seconds: quality.duration_seconds.map(|it| it.p95),
            cost: self.usage.cost(),
            approximate,
        };
        Figures { group, totals, quality }
    }
}

pub struct Tallies {
    by: Grouping,
    groups: BTreeMap<Group, Tally>,
}

impl Tallies {
    pub fn new(by: Grouping) -> Self {
        Self { by, groups: BTreeMap::new() }
    }

    /// A task counts for each model and tool that it used.
    pub fn add(&mut self, run: &Run, catalog: &Catalog) {
        let named =
            |key| run.events.iter().filter_map(|event| event.data[key].as_str()).collect::<BTreeSet<_>>().into_iter();
        let own = || Group { shadow: run.shadow, ..Group::default() };
        let groups = match self.by {
            Grouping::Version => vec![Group { agent: Some(run.agent.clone()), version: Some(run.version), ..own() }],
            Grouping::User => {
                vec![Group { tenant: Some(run.owner.0.clone()), user: Some(run.owner.1.clone()), ..own() }]
            }
            Grouping::Model => named("model").map(|model| Group { model: Some(model.into()), ..own() }).collect(),
            // Any other name is a planner's own text.
            Grouping::Tool => named("tool")
                .filter(|it| catalog.has_had_tool(it))
                .map(|tool| Group { tool: Some(tool.into()), ..own() })
                .collect(),
        };
        for group in groups {
            let tool = group.tool.clone();
            self.groups.entry(group).or_default().add(run, tool.as_deref());
        }
    }

    pub fn figures(self, approximate: bool) -> Vec<Figures> {
        self.groups.into_iter().map(|(group, tally)| tally.figures(group, approximate)).collect()
    }
}

impl Figures {
    pub fn name(&self) -> String {
        let Group { version, model, tenant, user, tool, shadow, .. } = &self.group;
        let user = &tenant.as_ref().zip(user.as_ref()).map(|(tenant, user)| format!("{tenant}/{user}"));
        let version = version.map(|version| format!("{} v{version}", self.totals.agent));
        let name = [&version, model, user, tool].into_iter().flatten().next().map_or("", |name| name);
        format!("{}{}", json::cut(name, 200), if *shadow { " (shadow)" } else { "" })
    }
}
