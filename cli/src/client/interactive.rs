//! `leasehold review`: goes through the open reviews, oldest first, and asks what to do about each.

use anyhow::{Result, anyhow, ensure};
use leasehold_engine::model::review::{DecisionKind, Review, ReviewDecision, ReviewKind};
use leasehold_wire::page::Page;
use serde_json::Value;

use super::{Client, budget_argument, review_output};
use crate::output;

/// Nothing at the end of the input.
async fn ask(prompt: &str) -> Result<Option<String>> {
    eprint!("{prompt} ");
    let line = output::read_line().await?;
    Ok(line.map(|line| line.trim().into()))
}

pub(super) async fn run(client: &Client) -> Result<()> {
    let mut cursor = String::new();
    // Fetched one at a time, so that each is current when it is shown.
    while let Some(open) =
        client.get::<Page<Review>>(&format!("/v1/reviews?status=open&limit=1&cursor={cursor}")).await?.items.pop()
    {
        cursor = open.id.to_string();
        output::line("");
        review_output::show(&open);
        let choices: String =
            (1..).zip(&open.decisions).map(|(number, decision_kind)| format!("[{number}] {decision_kind}  ")).collect();
        loop {
            match ask(&format!("\n{choices}[s]kip  [q]uit\n>")).await?.as_deref() {
                None | Some("q") => return Ok(()),
                Some("s") => break,
                Some(choice) => match decide(client, &open, choice).await {
                    Ok(Review { decision: Some(taken), .. }) => break output::line(format_args!("Decided: {taken}.")),
                    Ok(open) => {
                        break output::line(format_args!("It has {}.", output::or_blank(open.votes_in_words())));
                    }
                    Err(error) => eprintln!("Not decided: {}", output::safe_lines(&error.to_string())),
                },
            }
        }
    }
    output::line("\nThere is no further open review.");
    Ok(())
}

async fn decide(client: &Client, open: &Review, choice: &str) -> Result<Review> {
    let chosen = (1..)
        .zip(&open.decisions)
        .find(|(number, decision_kind)| choice == number.to_string() || choice == decision_kind.as_str());
    let mut decision = ReviewDecision::on(open, *chosen.ok_or_else(|| anyhow!("type one of the numbers, s or q"))?.1);
    let line = async |prompt| ask(prompt).await?.ok_or_else(|| anyhow!("the input ended"));
    let json_or_text = |typed: String| serde_json::from_str(&typed).unwrap_or(Value::String(typed));
    match (decision.decision, open.kind) {
        (DecisionKind::Revise, _) => {
            let arguments = json_or_text(line("All the arguments, as JSON:").await?);
            ensure!(arguments.is_object(), "that is not a JSON object");
            decision.arguments = Some(arguments);
        }
        (DecisionKind::Answer, _) => {
            let typed = line("Answer:").await?;
            decision.answer = Some(if open.takes_text() { typed.into() } else { json_or_text(typed) });
        }
        (DecisionKind::ConfirmSucceeded, _) | (DecisionKind::Resolve, ReviewKind::Handoff) => {
            decision.result = json_or_text(line("Result, as JSON or text:").await?)
        }
        (DecisionKind::Resume, _) => {
            let typed = Some(line("New totals, such as {\"max_steps\": 200}, or nothing:").await?)
                .filter(|typed| !typed.is_empty());
            decision.budget = typed.as_deref().map(budget_argument).transpose().map_err(|error| anyhow!(error))?;
        }
        _ => {}
    }
    decision.note = Some(line("Note, or nothing:").await?).filter(|note| !note.is_empty());
    client.post(&format!("/v1/reviews/{}/decision", open.id), &decision).await
}
