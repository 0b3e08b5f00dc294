//! `leasehold task bulk`: counts first, and then changes just what it counted, a page at a time.

use anyhow::{Result, ensure};
use leasehold_wire::bulk_action::{BulkAction, BulkActionOutcome, TaskAction};

use super::{Client, Connection, bulk, task_filter::Filter};
use crate::output;

const PATH: &str = "/v1/tasks/actions";

#[derive(clap::Args)]
pub(super) struct Args {
    #[arg(value_parser = output::one_of(TaskAction::ALL))]
    action: TaskAction,
    #[command(flatten)]
    filter: Filter,
    /// Every task that you can act on, in place of a filter
    #[arg(long)]
    all: bool,
    /// Count, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) async fn run(
    client: &Client,
    connection: &Connection,
    Args { action, filter, all, dry_run }: Args,
) -> Result<()> {
    let is_narrowed = filter.as_query().iter().any(|(_, value)| value.is_some());
    ensure!(is_narrowed || all || dry_run, "give a filter such as --agent or --label, or --all to {action} every task");
    let mut request = BulkAction { filter: filter.into_body(), action, dry_run: true, limit: None, cursor: None };
    let mut total: BulkActionOutcome = client.post(PATH, &request).await?;
    (request.dry_run, request.limit, request.filter.before) = (false, Some(bulk::PER_REQUEST), Some(total.before));
    let mut has_more = !dry_run;
    while has_more {
        let page: BulkActionOutcome = client.post(PATH, &request).await?;
        (total.changed, total.skipped) = (total.changed + page.changed, total.skipped + page.skipped);
        total.first_refusal = total.first_refusal.or(page.first_refusal);
        (request.cursor, has_more) = (page.next_cursor, page.next_cursor.is_some());
        bulk::show_progress(total.changed + total.skipped, total.matched, has_more);
    }
    connection.print(&total, |total| {
        let done = ("changed", (!dry_run).then_some(total.changed));
        bulk::show_totals(total.matched, done, total.skipped, total.first_refusal.as_ref());
    });
    Ok(())
}
