//! `leasehold eval`: runs cases through the real engine, on a throwaway database, with every tool stubbed.

mod app;
mod cases;
pub mod export;
mod grounding;
mod judge;
mod render;
mod report;
mod rubric;
mod safety;
mod sandbox;
mod stubs;
mod trial;

use std::{
    fs,
    net::SocketAddr,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt};
use leasehold_base::{
    id::{Name, Tenant},
    json,
    time::Span,
};
use leasehold_definitions::{
    catalog::Catalog,
    files::{
        draft::{Difference, Draft, Listings},
        source::SourceFile,
    },
};
use leasehold_engine::access::{Principal, Role};
use leasehold_reaper::Reaper;
use leasehold_store::NotApplied;
use tokio::{net::TcpStream, process::Child};
use tokio_util::sync::CancellationToken;

use self::{
    cases::Suite,
    judge::Judgement,
    report::{Baseline, Report},
    safety::Rules,
    stubs::Stubs,
    trial::{POLL, Stage},
};
use crate::{
    child_process,
    definitions::{self, describe},
    output,
    postgres::Postgres,
    roles, settings,
};

#[derive(clap::Args)]
#[command(
    override_usage = "leasehold eval <CASES> [OPTIONS]",
    after_help = "The exit code is 3 after a failed gate, a regression, or a failed case that the baseline lacks."
)]
pub struct Args {
    /// The cases, in YAML or JSON
    #[arg(value_name = "CASES")]
    file: PathBuf,
    /// In place of those that the file names, as to try another model
    #[arg(long, value_name = "FILE", num_args = 1..)]
    definitions: Vec<PathBuf>,
    /// Only the cases with this in their name
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// How often to run each case
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    repeat: u16,
    /// How many trials run at once
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..=256))]
    concurrency: u16,
    /// An earlier report to compare with
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// By how many percent a case's steps, tokens or cost may rise over the baseline's
    #[arg(long, default_value_t = 25, requires = "baseline")]
    tolerance: u32,
    /// Save the report as JSON
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Save the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let mut suite: Suite =
        definitions::read(std::slice::from_ref(&args.file))?[0].parse().map_err(|it| describe(vec![it]))?;
    suite.cases.retain(|case| args.only.as_ref().is_none_or(|text| case.name.contains(text)));
    ensure!(!suite.cases.is_empty(), "there is no case to run");
    for path in [&args.out, &args.junit].into_iter().flatten() {
        // Before the run, which may cost money.
        path.parent().map_or(Ok(()), fs::create_dir_all).with_context(|| format!("cannot write {}", path.display()))?;
    }
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let tenant = suite.tenant.clone().map_or_else(|| "eval".parse(), Ok)?;
    let named: Vec<_> = suite.definitions.iter().map(|path| folder(&args).join(path)).collect();
    let mut files = definitions::read(if args.definitions.is_empty() { &named } else { &args.definitions })?;
    files.extend(
        suite
            .judge
            .as_ref()
            .filter(|_| !files.is_empty() || !suite.app.is_empty())
            .map(|it| rubric::definition(&it.model)),
    );
    // Without an app, a fault is reported before anything is started.
    let planned = if suite.app.is_empty() { Some(plan(&files, &tenant).await?) } else { None };

    let (interrupted, stop) = (roles::stop_signal()?, CancellationToken::new());
    let (postgres, mut children) = (Postgres::throwaway().await?, Vec::new());
    let run = async {
        let port = serve_planners(&suite.serve, folder(&args), &mut children).await?;
        let (mut stage, for_apps) = start(&postgres.url, tenant.clone(), &suite, &stop).await?;
        let operator = stage.user("operator", Role::Operator, Vec::new()).await?.principal;
        let planned = match planned {
            Some(planned) => planned,
            None => {
                let key = stage.store.create_key(None, &tenant, &operator.user, Default::default()).await??.secret;
                files.push(app::start(&suite.app, folder(&args), (for_apps, &key), &mut children).await?);
                plan(&files, &tenant).await?
            }
        };
        apply_with_stubs(&mut stage, &operator, planned, port).await?;
        suite.complete(&stage.catalog)?;
        run_trials(&args, &suite, &stage, baseline.as_ref()).await
    };
    let report = interrupted.run_until_cancelled(run).await;
    stop.cancel();
    for child in &mut children {
        child_process::stop(child).await?;
    }
    postgres.stop().await?;

    let report = report.context("interrupted")??;
    let files = [(&args.out, format!("{:#}\n", json::to_value(&report))), (&args.junit, render::junit(&report)?)];
    if args.json {
        output::json(&report)
    } else {
        render::show(&report)
    }
    for (path, text) in files.into_iter().filter_map(|(path, text)| Some((path.as_ref()?, text))) {
        fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(ExitCode::from(if report.passed { 0 } else { 3 }))
}

fn folder(args: &Args) -> &Path {
    args.file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn read_baseline(path: &Path) -> Result<Baseline> {
    definitions::read(&[path.into()])?[0]
        .parse()
        .map_err(|it| describe(vec![it]).context("the baseline is not a saved report"))
}

/// Checks the definitions as they are written, so that a fault is reported at its line.
async fn plan(files: &[SourceFile], tenant: &Tenant) -> Result<Vec<Difference>> {
    ensure!(!files.is_empty(), "no definitions are named: list them under `definitions`, or pass --definitions");
    let draft = Draft::read(files).map_err(describe)?;
    let listings = definitions::list_mcp_tools(&draft, tenant).await?;
    draft.plan(&Catalog::default(), &listings, false).map_err(describe)
}

/// Gives the port, once the command answers there.
async fn serve_planners(command: &[String], folder: &Path, children: &mut Vec<Child>) -> Result<Option<u16>> {
    let Some((program, arguments)) = command.split_first() else { return Ok(None) };
    let address = roles::listen_anywhere().await?.local_addr()?;
    let mut launch = child_process::command(program);
    launch.args(arguments).current_dir(folder).env("PORT", address.port().to_string()).stdout(std::io::stderr());
    let child = children.push_mut(launch.spawn().with_context(|| format!("cannot start `{program}`"))?);
    let listens = async {
        while TcpStream::connect(address).await.is_err() {
            ensure!(child.try_wait()?.is_none(), "`{program}` ended before it served anything");
            tokio::time::sleep(POLL).await;
        }
        Ok(Some(address.port()))
    };
    tokio::time::timeout(Duration::from_secs(60), listens)
        .await
        .with_context(|| format!("`{program}` does not listen at `PORT`"))?
}

/// A worker and a reaper, in this process. Also gives where an app can connect.
async fn start(database: &str, tenant: Tenant, suite: &Suite, stop: &CancellationToken) -> Result<(Stage, SocketAddr)> {
    leasehold_store::migrate(&database.parse()?, true).await?;
    let (store, relay) = settings::open(database.parse()?, 10, None, Default::default()).await?;
    let (settings, listener) =
        (roles::embedded_worker(vec![Name::default_queue()], POLL), roles::listen_anywhere().await?);
    let for_apps = listener.local_addr()?;
    tokio::spawn(leasehold_worker::run(store.clone(), relay.clone(), settings, Some(listener), stop.clone()));
    let (reaper, stop) = (Reaper::embedded(store.clone(), relay, POLL), stop.clone());
    tokio::spawn(async move { reaper.run(stop).await });
    let timeout = suite.timeout.unwrap_or(Span::secs(300));
    Ok((Stage { store, stubs: Stubs::default(), catalog: Default::default(), tenant, timeout }, for_apps))
}

async fn apply_with_stubs(
    stage: &mut Stage,
    by: &Principal,
    planned: Vec<Difference>,
    planners: Option<u16>,
) -> Result<()> {
    let listener = roles::listen_anywhere().await?;
    let files = [sandbox::rewrite(planned, listener.local_addr()?, planners)?];
    tokio::spawn(axum::serve(listener, stage.stubs.router()).into_future());
    let draft = Draft::read(&files).map_err(describe)?;
    let applied = stage.store.apply(by.as_operator()?, draft, &Listings::new(), Default::default()).await?;
    applied.map_err(|why| match why {
        NotApplied::Problems(problems) => describe(problems),
        NotApplied::Refused(refusal) => refusal.into(),
    })?;
    stage.catalog = stage.store.catalog().await?;
    Ok(())
}

async fn run_trials(args: &Args, suite: &Suite, stage: &Stage, baseline: Option<&Baseline>) -> Result<Report> {
    let rules = &Rules { catalog: &stage.catalog, must_approve: &suite.must_approve };
    let trials: Vec<_> = (0..args.repeat).flat_map(|_| &suite.cases).collect();
    let (count, mut done) = (trials.len(), 0);
    let judged = futures::stream::iter(trials.into_iter().zip(1..))
        .map(async |(case, number)| {
            let evidence = stage.run(&format!("user-{number}"), case).await?;
            let label =
                rubric::judge(stage, number, case, evidence.submissions.last().map_or(&[], Vec::as_slice)).await?;
            anyhow::Ok((&*case.name, Judgement { label, ..Judgement::of(case, &evidence, rules) }))
        })
        .buffer_unordered(args.concurrency.into())
        .inspect_ok(|(name, judgement)| {
            done += 1;
            eprintln!(
                "[{done}/{count}] {} {}",
                if judgement.passed() { "ok    " } else { "FAILED" },
                output::safe(name)
            );
        });
    let judged: Vec<_> = judged.try_collect().await?;
    let of_case = |name: &str| judged.iter().filter(|(of, _)| *of == name).map(|(_, judgement)| judgement).collect();
    let by_case: Vec<_> = suite.cases.iter().map(|case| (&*case.name, of_case(&case.name))).collect();
    Ok(Report::new(&by_case, baseline, args.tolerance, suite.judge.as_ref()))
}
