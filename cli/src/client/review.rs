//! `leasehold review …`

use anyhow::Result;
use leasehold_domain::{
    budget::Budget,
    bulk::ReviewFilter,
    id::{Name, ReviewId, Tag, TaskId, Tenant},
    json,
    review::{DecisionKind, Review, ReviewDecision, ReviewKind, ReviewStatus},
    time::Time,
    view::Page,
};
use serde_json::Value;

use super::{Connection, budget_argument, bulk, interactive, json_argument, note_more, time_argument};
use crate::output::{self, brief, or_blank};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List reviews, oldest first
    List {
        #[arg(long, default_value = "open", value_parser = output::one_of(ReviewStatus::ALL))]
        status: ReviewStatus,
        #[command(flatten)]
        filter: Filter,
        #[arg(long, default_value_t = 50)]
        limit: usize,
    },
    /// Show all that a review is about
    Show { id: ReviewId },
    /// Decide a review. Its id stands for one plan: a change of plan is a new review
    Decide(Box<Decide>),
    /// Decide all the open reviews that match. Never approvals or unknown outcomes
    Bulk(Box<bulk::Args>),
}

#[derive(clap::Args)]
pub(super) struct Filter {
    #[arg(long, value_parser = output::one_of(ReviewKind::ALL))]
    kind: Option<ReviewKind>,
    #[arg(long)]
    task: Option<TaskId>,
    #[arg(long)]
    agent: Option<Name>,
    /// A reason's code
    #[arg(long)]
    reason: Option<Tag>,
    /// Opened at or after, in RFC 3339
    #[arg(long, value_parser = time_argument)]
    since: Option<Time>,
    /// Opened before
    #[arg(long, value_parser = time_argument)]
    before: Option<Time>,
    /// For an operator, who otherwise sees all tenants
    #[arg(long)]
    tenant: Option<Tenant>,
}

impl Filter {
    pub fn with(self, status: ReviewStatus) -> ReviewFilter {
        let Self { kind, task: task_id, agent, reason, since, before, tenant } = self;
        ReviewFilter {
            status: Some(status),
            kind,
            task_id,
            agent,
            reason,
            since,
            before,
            tenant,
            ..ReviewFilter::default()
        }
    }
}

#[derive(clap::Args)]
struct Decide {
    id: ReviewId,
    #[arg(value_parser = output::one_of(DecisionKind::ALL))]
    decision: DecisionKind,
    #[arg(long)]
    note: Option<String>,
    /// For revise: all the arguments, as JSON, @FILE or -
    #[arg(long, value_parser = json_argument)]
    arguments: Option<Value>,
    /// For answer: JSON, @FILE or -
    #[arg(long, value_parser = json_argument)]
    answer: Option<Value>,
    /// For confirm_succeeded and resolve: JSON, @FILE or -
    #[arg(long, value_parser = json_argument)]
    result: Option<Value>,
    /// For resume: the new totals, as JSON
    #[arg(long, value_parser = budget_argument)]
    budget: Option<Budget>,
    /// For retry of a dead letter: go on with the agent's current version
    #[arg(long)]
    upgrade: bool,
    /// Refuse unless the plan has this hash
    #[arg(long)]
    plan_hash: Option<String>,
}

pub async fn run(Args { command, connection }: Args) -> Result<()> {
    let client = connection.client()?;
    let Some(command) = command else { return interactive::run(&client).await };
    match command {
        Command::List { status, filter, limit } => {
            connection.print(&client.list("/v1/reviews", &filter.with(status), limit).await?, show_list)
        }
        Command::Bulk(args) => bulk::run(&client, &connection, *args).await?,
        Command::Show { id } => connection.print(&client.get(&format!("/v1/reviews/{id}")).await?, show),
        Command::Decide(args) => {
            let Decide { id, decision, note, arguments, answer, result, budget, upgrade, plan_hash } = *args;
            let shown = ReviewDecision::on(&client.get(&format!("/v1/reviews/{id}")).await?, decision);
            let (plan_hash, result) = (plan_hash.or(shown.plan_hash), result.unwrap_or_default());
            let decision = ReviewDecision { plan_hash, note, arguments, answer, result, budget, upgrade, ..shown };
            connection.print(&client.post(&format!("/v1/reviews/{id}/decision"), &decision).await?, show);
        }
    }
    Ok(())
}

fn show_list(page: &Page<Review>) {
    let row = |review: &Review| {
        let about = review.call.as_ref().and_then(|call| call.impact.as_deref()).unwrap_or(&review.reason.message);
        [
            review.id.to_string(),
            review.kind.to_string(),
            review.agent.to_string(),
            review.owner.to_string(),
            output::age(review.opened_at),
            brief(&about.into(), 80),
        ]
    };
    output::table(["ID", "KIND", "AGENT", "OWNER", "AGE", "ABOUT"], page.items.iter().map(row), "No review matches.");
    note_more(page);
}

/// Nothing that a decision rests on is cut short.
pub fn show(review: &Review) {
    let (call, subject) = (review.call.as_ref(), &review.subject);
    let sent = subject.sent.as_ref();
    let unconfirmed =
        subject.unconfirmed.iter().map(|it| format!("{} {} in the task {}", it.tool, it.arguments, it.task_id));
    let decisions: Vec<_> = review.decisions.iter().map(|decision_kind| decision_kind.as_str()).collect();
    output::fields([
        ("id", review.id.to_string()),
        ("kind", format!("{} ({})", review.kind, review.status)),
        (
            "task",
            format!(
                "{} of the agent {}, for {}",
                review.task_id.map_or("none".into(), |id| id.to_string()),
                review.agent,
                review.owner
            ),
        ),
        ("reason", format!("{} ({})", subject.question.as_ref().unwrap_or(&review.reason.message), review.reason.code)),
        ("call", or_blank(call.map(|call| format!("{} {}, revision {}", call.tool, call.risk, call.revision)))),
        ("target", or_blank(call.and_then(|call| call.target.as_ref()))),
        ("arguments", or_blank(call.map(|call| &call.arguments))),
        ("before", or_blank(subject.previous_arguments.as_ref())),
        ("revised by", or_blank(call.and_then(|call| call.revised_by.as_ref()))),
        ("impact", or_blank(call.and_then(|call| call.impact.as_ref()))),
        ("may have happened", unconfirmed.collect::<Vec<_>>().join("; ")),
        ("plan hash", or_blank(call.and_then(|call| call.plan_hash.as_ref()))),
        ("plan", or_blank(subject.plan.as_ref().map(json::encode))),
        ("schema", or_blank(subject.schema.as_ref())),
        (
            "sent",
            or_blank(
                sent.map(|sent| format!("{} under the key {}", output::time(sent.first_at), sent.idempotency_key)),
            ),
        ),
        ("then", or_blank(sent.and_then(|sent| Some(&sent.last_error.as_ref()?.message)))),
        ("lookup", or_blank(sent.and_then(|sent| sent.lookup.as_ref()))),
        ("budget", or_blank(subject.budget.as_ref().map(json::encode))),
        ("used", or_blank(subject.usage.as_ref().map(json::encode))),
        ("opened", output::time(review.opened_at)),
        ("expires", or_blank(review.expires_at.map(output::time))),
        ("decisions", decisions.join(", ")),
        (
            "decided",
            or_blank(
                review.decision.zip(review.decided_by.as_ref()).map(|(decision, by)| format!("{decision}, by {by}")),
            ),
        ),
        ("note", or_blank(review.note.as_ref())),
    ]);
}
