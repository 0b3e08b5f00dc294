//! `leasehold get` and `leasehold diff`

use anyhow::Result;
use leasehold_base::id::Name;
use leasehold_definitions::files::yaml::to_yaml;
use leasehold_wire::{
    definition::{DefinitionEntry, DefinitionView},
    page::Page,
};
use reqwest::Method;
use serde_json::json;

use super::{Client, Connection};
use crate::output::{self, or_blank};

#[derive(clap::Args)]
pub struct GetArgs {
    /// Such as agent or tool
    kind: Option<Name>,
    name: Option<Name>,
    /// The current one, unless stated
    #[arg(long, requires = "name")]
    version: Option<u32>,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct DiffArgs {
    /// Such as agent or tool
    kind: Name,
    name: Name,
    /// The live version during a trial, and else the one before --to
    #[arg(long, value_name = "VERSION")]
    from: Option<u32>,
    /// The latest, unless stated
    #[arg(long, value_name = "VERSION")]
    to: Option<u32>,
    #[command(flatten)]
    connection: Connection,
}

async fn read(client: &Client, kind: &Name, name: &Name, version: Option<u32>) -> Result<DefinitionView> {
    client
        .send(client.request(Method::GET, &format!("/v1/definitions/{kind}/{name}")).query(&[("version", version)]))
        .await
}

/// As a file that `apply` takes.
fn as_yaml(DefinitionView { entry, definition, .. }: &DefinitionView) -> Result<String> {
    match definition.is_null() {
        true => Ok("# It was retired.\n".into()),
        false => to_yaml(&json!({format!("{}s", entry.kind): {&*entry.name: definition}})).map_err(anyhow::Error::msg),
    }
}

pub async fn get(GetArgs { kind, name, version, connection }: GetArgs) -> Result<()> {
    let client = connection.client()?;
    if let Some((kind, name)) = kind.as_ref().zip(name.as_ref()) {
        let view = read(&client, kind, name, version).await?;
        let (yaml, applied) =
            (as_yaml(&view)?, view.versions.iter().find(|it| it.version as u32 == view.entry.version));
        let by =
            or_blank(applied.map(|it| format!(", applied by {} at {}", it.applied_by, output::time(it.applied_at))));
        connection.print(&view, |view| {
            output::line(format_args!(
                "# Version {} of {}{by}\n{}",
                view.entry.version,
                view.versions.len(),
                output::safe_lines(&yaml)
            ))
        });
        return Ok(());
    }
    let mut page: Page<DefinitionEntry> = client.get("/v1/definitions").await?;
    page.items.retain(|it| kind.as_ref().is_none_or(|kind| kind.trim_end_matches('s') == it.kind.as_str()));
    let row = |it: &DefinitionEntry| {
        let trial = it.rollout.and_then(|it| Some(format!("{} at {}%", it.candidate?, it.percent)));
        [it.kind.to_string(), it.name.to_string(), it.version.to_string(), or_blank(trial)]
    };
    connection.print(&page, |page| {
        output::table(
            ["KIND", "NAME", "VERSION", "CANDIDATE"],
            page.items.iter().map(row),
            "Nothing like that is applied.",
        )
    });
    Ok(())
}

pub async fn diff(DiffArgs { kind, name, from, to, connection }: DiffArgs) -> Result<()> {
    let client = connection.client()?;
    let current = read(&client, &kind, &name, None).await?;
    let (live, to) = (current.entry.version, to.unwrap_or(current.versions.len() as u32));
    let from = from.unwrap_or(if live == to { to.saturating_sub(1).max(1) } else { live });
    let (old, new) = (
        as_yaml(&read(&client, &kind, &name, Some(from)).await?)?,
        as_yaml(&read(&client, &kind, &name, Some(to)).await?)?,
    );
    let diff = similar::TextDiff::from_lines(&old, &new);
    let diff =
        diff.unified_diff().header(&format!("{name}, version {from}"), &format!("{name}, version {to}")).to_string();
    connection.print(&json!({"from": from, "to": to, "diff": diff}), |_| match diff.is_empty() {
        true => eprintln!("Versions {from} and {to} do not differ."),
        false => output::line(output::safe_lines(&diff)),
    });
    Ok(())
}
