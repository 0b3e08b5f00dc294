//! `leasehold explain` and `leasehold allowances`.

use anyhow::Result;
use leasehold_base::id::{Name, UserName};
use leasehold_engine::commands::{Explanation, TrialCall, Verdict};
use leasehold_wire::{allowance::AllowanceView, page::Page, spending::SpendingView};
use serde::Serialize;
use serde_json::Value;

use super::{Connection, json_argument, note_more};
use crate::output::{self, or_blank};

#[derive(clap::Args)]
pub struct ExplainArgs {
    tool: Name,
    /// JSON, @FILE or -
    #[arg(long, default_value = "{}", value_parser = json_argument)]
    arguments: Value,
    /// The task's owner. You, unless stated
    #[arg(long)]
    user: Option<UserName>,
    /// The task's input, for rules that read it
    #[arg(long, default_value = "{}", value_parser = json_argument)]
    input: Value,
    /// An untrusted tool whose result the task has read. Repeat it for several
    #[arg(long, value_name = "TOOL")]
    untrusted: Vec<Name>,
    #[command(flatten)]
    connection: Connection,
}

pub async fn explain(ExplainArgs { tool, arguments, user, input, untrusted, connection }: ExplainArgs) -> Result<()> {
    let trial = TrialCall { arguments, user, input, untrusted };
    let explanation = connection.client()?.post(&format!("/v1/tools/{tool}/explain"), &trial).await?;
    connection.print(&explanation, |it: &Explanation| {
        let verdict = match it.verdict {
            Verdict::Sent => "it would be sent with no review".into(),
            Verdict::Review => "it would wait for approval".into(),
            Verdict::Handoff => "it would be handed to a person".into(),
            refused => format!("it would be {refused} ({})", or_blank(it.error.as_ref().map(|error| &error.code))),
        };
        let fields = [
            ("verdict", verdict),
            ("approvers", or_blank(Some(it.approvers).filter(|count| *count > 0))),
            ("permission", or_blank(it.permission.as_ref())),
            ("target", or_blank(it.target.as_ref())),
            ("impact", or_blank(it.impact.as_ref())),
        ];
        let draws = it.allowances.iter().map(|draw| ("allowance", draw.in_words()));
        output::fields(fields.into_iter().chain(draws).chain(it.reasons.iter().map(|reason| ("why", reason.clone()))));
    });
    Ok(())
}

#[derive(clap::Args, Serialize)]
pub struct AllowancesArgs {
    /// Only this allowance
    name: Option<Name>,
    /// Only the sums under this key
    #[arg(long)]
    key: Option<String>,
    #[arg(long, default_value_t = 100)]
    #[serde(skip)]
    limit: usize,
    #[command(flatten)]
    #[serde(skip)]
    connection: Connection,
}

pub async fn allowances(args: AllowancesArgs) -> Result<()> {
    let client = args.connection.client()?;
    let spending: Option<SpendingView> = client.get("/v1/spending").await?;
    args.connection.print(&client.list("/v1/allowances", &args, args.limit).await?, |page: &Page<AllowanceView>| {
        let row = |AllowanceView { name, key, used, max, window, over, .. }: &AllowanceView| {
            [
                name.to_string(),
                or_blank(key.as_ref()),
                used.to_string(),
                max.to_string(),
                window.to_string(),
                over.to_string(),
            ]
        };
        output::table(
            ["NAME", "KEY", "USED", "MAX", "WINDOW", "OVER"],
            page.items.iter().map(row),
            "No allowance matches.",
        );
        note_more(page);
        if let Some(SpendingView { spent, max_cost, window, .. }) = &spending {
            eprintln!("The tenant has spent {spent} of its cap of {max_cost} in {window}.");
        }
    });
    Ok(())
}
