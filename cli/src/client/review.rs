//! `leasehold review …`

use anyhow::Result;
use leasehold_base::id::ReviewId;
use leasehold_definitions::budget::Budget;
use leasehold_engine::model::review::{DecisionKind, ReviewDecision, ReviewStatus};
use serde_json::Value;

use leasehold_wire::bulk::{ReviewFilter, WaitsFor};

use super::{
    Connection, budget_argument, bulk, interactive, json_argument,
    review_filter::Filter,
    review_output::{show, show_list},
};
use crate::output;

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
        /// Those that wait for you
        #[arg(long)]
        for_me: bool,
        /// Those that this user decided, or voted on
        #[arg(long, value_name = "USER")]
        decided_by: Option<leasehold_base::id::UserName>,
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
        Command::List { status, filter, for_me, decided_by, limit } => {
            let filter = ReviewFilter {
                // What someone has decided is no longer open.
                status: Some(status).filter(|status| decided_by.is_none() || *status != ReviewStatus::Open),
                waits_for: for_me.then_some(WaitsFor::Me),
                decided_by,
                ..filter.with(status)
            };
            connection.print(&client.list("/v1/reviews", &filter, limit).await?, show_list)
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
