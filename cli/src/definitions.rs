//! `check` and `apply`, and reading the files for them.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use leasehold_api::{Applying, UserView};
use leasehold_base::id::Tenant;
use leasehold_definitions::files::{
    draft::{Difference, Draft, Listings},
    source::{FileProblem, SourceFile},
};
use leasehold_wire::page::Page;
use reqwest::Method;

use crate::{
    client::{Client, Connection},
    output,
};

#[derive(clap::Args)]
pub struct CheckArgs {
    /// Definition files, in YAML or JSON, which are checked together
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct ApplyArgs {
    /// Definition files, in YAML or JSON. MCP servers that they import from are started here, to list their tools
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Retire every definition that the files do not name
    #[arg(long)]
    prune: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// A changed agent becomes a candidate, which runs this share of new tasks, such as 10%
    #[arg(long, value_name = "PERCENT", value_parser = percent, conflicts_with = "prune")]
    canary: Option<f64>,
    #[command(flatten)]
    connection: Connection,
}

/// The sign is needed, since a bare 0.1 could mean either share.
fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').or((text == "0").then_some(text)).and_then(|number| number.trim().parse().ok());
    number.filter(|percent| (0.0..=100.0).contains(percent)).ok_or("expected a share from 0% to 100%, with its % sign")
}

pub fn read(paths: &[PathBuf]) -> Result<Vec<SourceFile>> {
    let read = |path: &PathBuf| {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(SourceFile { name: path.display().to_string(), text })
    };
    paths.iter().map(read).collect()
}

pub fn describe(problems: Vec<FileProblem>) -> anyhow::Error {
    anyhow!("{}", problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
}

pub fn check(args: &CheckArgs) -> Result<()> {
    let files = read(&args.files)?;
    let checked = Draft::read(&files).and_then(Draft::check_offline);
    if args.json {
        let mut found = serde_json::json!({"problems": checked.as_ref().err().map_or(&[][..], Vec::as_slice)});
        let warnings: Vec<_> = checked.iter().flatten().flat_map(|found| &found.warnings).collect();
        if !warnings.is_empty() {
            found["warnings"] = serde_json::json!(warnings);
        }
        output::json(&found);
    }
    let definitions = checked.map_err(describe)?;
    warn(&definitions);
    if definitions.is_empty() {
        eprintln!("The files define nothing.");
    } else if !args.json {
        definitions.iter().for_each(|found| output::line(format_args!("ok  {} {}", found.kind, found.name)));
    }
    Ok(())
}

pub async fn apply(args: ApplyArgs) -> Result<()> {
    let ApplyArgs { prune, dry_run, canary, .. } = args;
    let applying = Applying { files: read(&args.files)?, prune, dry_run, canary, ..Applying::default() };
    let differences = send(&args.connection.client()?, applying).await?;
    if args.connection.json {
        output::json(&differences);
    } else {
        show(&differences.items);
    }
    if args.dry_run {
        eprintln!("This was a dry run: nothing has changed.");
    }
    Ok(())
}

pub fn plainly(files: Vec<SourceFile>) -> Applying {
    Applying { files, ..Applying::default() }
}

pub async fn send(client: &Client, applying: Applying) -> Result<Page<Difference>> {
    // A server with per-tenant secrets is asked as the tenant of whoever applies.
    let me: UserView = client.get("/v1/me").await?;
    let mcp_tools = list_mcp_tools(&Draft::read(&applying.files).map_err(describe)?, &me.tenant).await?;
    let request = client.request(Method::PUT, "/v1/definitions").json(&Applying { mcp_tools, ..applying });
    client.send(request).await.inspect(|applied: &Page<Difference>| warn(&applied.items))
}

fn warn(differences: &[Difference]) {
    differences.iter().flat_map(|found| &found.warnings).for_each(|it| eprintln!("warning: {}", output::safe(it)));
}

pub async fn list_mcp_tools(draft: &Draft<'_>, tenant: &Tenant) -> Result<Listings> {
    let mut listings = Listings::new();
    for (name, server) in draft.servers_to_list() {
        let tools = leasehold_worker::list_tools(server, tenant).await;
        listings.insert(
            name.clone(),
            tools.map_err(|why| anyhow!("cannot list the tools of the MCP server `{name}`: {why}"))?,
        );
    }
    Ok(listings)
}

pub fn show(differences: &[Difference]) {
    let row = |found: &Difference| {
        [
            found.kind.to_string(),
            found.name.to_string(),
            found.version.to_string(),
            found.rollout.map_or(found.effect.to_string(), |it| format!("candidate at {}%", it.percent)),
            found.changed.join(", "),
        ]
    };
    output::table(
        ["KIND", "NAME", "VERSION", "EFFECT", "CHANGED"],
        differences.iter().map(row),
        "The files define nothing.",
    );
}
