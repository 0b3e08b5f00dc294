//! The `leasehold` binary: the three roles, the commands that use the database, the API's clients, `dev`, `demo` and `eval`.

mod admin;
mod child_process;
mod client;
mod definitions;
mod demo;
mod dev;
mod dev_folder;
mod doctor;
mod encrypt;
mod erase;
mod eval;
mod identity;
mod import;
mod init;
mod output;
mod postgres;
mod roles;
mod runtime;
mod settings;
mod telemetry;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, parser::ValueSource};

/// Runs long agent jobs that take real actions, and survives crashes on the way.
#[derive(Parser)]
#[command(name = "leasehold", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logging: telemetry::Logging,
}

#[derive(Subcommand)]
enum Command {
    /// Watch a task survive a crash in the middle of a write. Needs no set-up
    Demo,
    /// Run all three roles and the console in one process, on a private database. Needs no set-up
    Dev(dev::Args),
    /// Serve the HTTP API and the console
    Api(Box<roles::ApiArgs>),
    /// Claim and run tasks
    Worker(roles::WorkerArgs),
    /// Recover lost leases, and run timers, schedules and the leftover outbox
    Reaper(roles::ReaperArgs),
    /// Bring the database's schema up to date
    Migrate(admin::MigrateArgs),
    /// Encrypt what was stored before the key was given, or change the key. It can be stopped and run again
    Encrypt(encrypt::Args),
    /// Check the connections, the schema, the secrets, that a reaper runs, and that every queue has a worker
    Doctor(doctor::Args),
    /// Create, list and erase users, in the database if one is given and else through the API
    #[command(subcommand)]
    User(identity::UserCommand),
    /// Create, list and revoke API keys, in the database if one is given and else through the API
    #[command(subcommand)]
    Key(identity::KeyCommand),
    /// Set a tenant's quotas, straight in the database
    #[command(subcommand)]
    Tenant(admin::TenantCommand),
    /// Write a starter that runs at once
    Init(init::Args),
    /// Run test cases through the real engine, with every tool stubbed. Needs no set-up
    Eval(eval::Args),
    /// Print the JSON Schema of a definition file, for editors
    Schema,
    /// Check definition files without applying them
    Check(definitions::CheckArgs),
    /// Add or update the definitions that the files name
    Apply(definitions::ApplyArgs),
    /// List what is applied, or print one version of a definition
    Get(client::definitions::GetArgs),
    /// Show how two versions of a definition differ
    Diff(client::definitions::DiffArgs),
    /// Try, compare, promote and roll back an agent's candidate
    Agent(client::agent::Args),
    /// Print tool definitions for an API that is described elsewhere
    #[command(subcommand)]
    Import(import::Command),
    /// Make one call through a gateway, and wait for its result
    Call(client::gateway::CallArgs),
    /// Serve a gateway over standard input and output, for an MCP client that starts its servers itself
    Mcp(client::mcp::Args),
    /// Submit, follow and steer tasks
    Task(client::task::Args),
    /// Work the review queue. Without a subcommand, go through it one review at a time
    Review(client::review::Args),
    /// Say what the gate would do with a call, and why. Nothing is sent
    Explain(client::policy::ExplainArgs),
    /// Show what is used of each allowance, and of the spend cap
    Allowances(client::policy::AllowancesArgs),
    /// Show or export the audit trail
    Audit(client::reports::AuditArgs),
    /// Show completion, failures, interventions, latency and cost by agent
    Stats(client::reports::StatsArgs),
    /// Show which models, planners, apps, tool origins and MCP servers are available
    Destinations(client::reports::FleetArgs),
    /// Upload and download files
    File(client::file::Args),
    /// Talk to an agent
    Chat(client::chat::Args),
    /// List, read and erase threads
    Thread(client::thread::ThreadArgs),
    /// See and change what agents remember about you
    Memory(client::thread::MemoryArgs),
    /// Show which apps are connected
    Apps(client::reports::FleetArgs),
    /// List, pause and run schedules
    Schedule(client::schedule::Args),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    // Two providers are linked in, and rustls panics unless told which to use.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let matches = Cli::command().get_matches();
    let Cli { mut command, logging } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if let (Command::Worker(args), Some((_, stated))) = (&mut command, matches.subcommand()) {
        args.has_default_drain = stated.value_source("drain") == Some(ValueSource::DefaultValue);
    }
    let ended =
        telemetry::start(&logging, matches!(command, Command::Demo | Command::Eval(_))).and_then(|_flush_on_drop| {
            let runtime = runtime::start()?;
            let ended = runtime.block_on(run(command));
            // A thread that still reads the terminal must not hold up the exit.
            runtime.shutdown_timeout(std::time::Duration::from_millis(200));
            ended
        });
    ended.unwrap_or_else(|error| {
        eprintln!("error: {}", output::safe_lines(&format!("{error:#}")));
        ExitCode::FAILURE
    })
}

async fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Task(args) => return client::task::run(args).await,
        Command::Call(args) => return client::gateway::call(args).await,
        Command::Doctor(args) => return doctor::run(args).await,
        Command::Eval(args) => return eval::run(args).await,
        Command::Init(args) => init::run(&args)?,
        Command::Import(command) => import::run(command)?,
        Command::Mcp(args) => client::mcp::serve(args).await?,
        Command::Schema => output::json(&leasehold_definitions::files::source::json_schema()),
        Command::Demo => demo::run().await?,
        Command::Dev(args) => dev::run(args).await?,
        Command::Api(args) => roles::api(*args).await?,
        Command::Worker(args) => roles::worker(args).await?,
        Command::Reaper(args) => roles::reaper(args).await?,
        Command::Migrate(args) => admin::migrate(args).await?,
        Command::Encrypt(args) => encrypt::run(args).await?,
        Command::File(args) => client::file::run(args).await?,
        Command::User(command) => identity::user(command).await?,
        Command::Key(command) => identity::key(command).await?,
        Command::Tenant(command) => admin::tenant(command).await?,
        Command::Check(args) => definitions::check(&args)?,
        Command::Apply(args) => definitions::apply(args).await?,
        Command::Get(args) => client::definitions::get(args).await?,
        Command::Diff(args) => client::definitions::diff(args).await?,
        Command::Agent(args) => client::agent::run(args).await?,
        Command::Review(args) => client::review::run(args).await?,
        Command::Explain(args) => client::policy::explain(args).await?,
        Command::Allowances(args) => client::policy::allowances(args).await?,
        Command::Audit(args) => client::reports::audit(args).await?,
        Command::Stats(args) => client::reports::stats(args).await?,
        Command::Destinations(args) => client::reports::destinations(args).await?,
        Command::Chat(args) => client::chat::run(args).await?,
        Command::Thread(args) => client::thread::threads(args).await?,
        Command::Memory(args) => client::thread::memories(args).await?,
        Command::Apps(args) => client::reports::apps(args).await?,
        Command::Schedule(args) => client::schedule::run(args).await?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "leasehold", &mut script);
            output::line(String::from_utf8_lossy(&script));
        }
    }
    Ok(ExitCode::SUCCESS)
}
