//! `leasehold dev`: all three roles and the console in one process, with a database and keys of its own.

mod app;
mod users;

use std::{collections::BTreeSet, fs, net::SocketAddr, path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use futures::TryFutureExt;
use leasehold_base::{id::Name, json, text::counted};
use leasehold_broker::Relay;
use leasehold_definitions::files::draft::Draft;
use leasehold_reaper::Reaper;
use leasehold_store::Address;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::users::Users;
use crate::{
    client::Client,
    definitions,
    dev_folder::{DEFAULT_FOLDER, RUNNING_FILE, Running, write_private},
    output,
    postgres::Postgres,
    roles,
    settings::Services,
};

/// There may be no broker to wake anyone, and a person is watching.
const POLL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    /// Definition files to apply now, and again whenever they change
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A loopback address
    #[arg(long, env = "LEASEHOLD_LISTEN", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// Where the database and the keys are kept between runs
    #[arg(long, env = "LEASEHOLD_DATA_DIR", default_value = DEFAULT_FOLDER)]
    data_dir: PathBuf,
    #[command(flatten)]
    cors: roles::Cors,
    #[command(flatten)]
    services: Services,
    /// An app to run, and to start again when a source file changes
    #[arg(last = true)]
    command: Vec<String>,
}

pub async fn run(args: Args) -> Result<()> {
    ensure!(
        args.listen.ip().is_loopback(),
        "`dev` listens on loopback only; to serve others, run `api`, `worker` and `reaper`"
    );
    Draft::read(&definitions::read(&args.files)?).map_err(definitions::describe)?;
    let (stop, listener) = (roles::stop_signal()?, roles::listen(args.listen).await?);
    fs::create_dir_all(&args.data_dir).with_context(|| format!("cannot make {}", args.data_dir.display()))?;
    fs::write(args.data_dir.join(".gitignore"), "*\n")?;
    let lock = fs::File::create(args.data_dir.join("lock"))?;
    ensure!(lock.try_lock().is_ok(), "another `leasehold dev` is using {}", args.data_dir.display());
    if let Some(address) = args.services.database.stated()? {
        eprintln!("Using the database at {address}.");
        return serve(&args, address, listener, stop).await;
    }
    let postgres = Postgres::start(&args.data_dir).await?;
    let ended = serve(&args, postgres.url.parse()?, listener, stop).await;
    ended.and(postgres.stop().await)
}

async fn serve(
    args: &Args,
    address: Address,
    listener: tokio::net::TcpListener,
    stop: CancellationToken,
) -> Result<()> {
    // Others may be using a database that was given to us.
    let is_own = args.services.database.stated()?.is_none();
    let Some(migrated) = stop.run_until_cancelled(leasehold_store::migrate(&address, is_own)).await else {
        return Ok(());
    };
    migrated?;
    let (store, relay) = args.services.open(address).await?;
    let url = format!("http://{}", listener.local_addr()?);
    let settings = leasehold_api::Settings {
        cors_origins: args.cors.cors_origin.clone(),
        after_apply: Some(users::grant_after_apply(store.clone())),
        ..Default::default()
    };
    let api = tokio::spawn(leasehold_api::serve(listener, store.clone(), relay.clone(), settings, stop.clone()));

    let users = Users::create(&store, &args.data_dir).await?;
    let mut dev = Dev {
        args,
        client: Client::new(&url, users.keys[0].clone())?,
        users,
        relay: &relay,
        stop: &stop,
        queues: BTreeSet::new(),
        workers: JoinSet::new(),
        for_apps: Some(roles::listen_anywhere().await?),
    };
    // The files may name what only the app defines.
    let is_applied = match dev.apply().await {
        Err(_) if !args.command.is_empty() => false,
        applied => applied.map(|()| true)?,
    };
    dev.follow_catalog().await?;

    let ([key, second, third, _], link) = (&dev.users.keys, dev.users.sign_in_token().await?);
    let running_file = args.data_dir.join(RUNNING_FILE);
    write_private(&running_file, &json::encode(&Running { url: url.clone(), key: key.clone() }))?;
    output::line(format_args!(
        "Leasehold is running. In this folder, `leasehold task …` and `leasehold review …` find it by themselves.\n\
         LEASEHOLD_URL={url}\nLEASEHOLD_API_KEY={key}\n\
         The console: {url}/console/sign-in/link?token={link}\n\
         An R3 call needs a second person, and its revision a third. Their keys:\n  {second}\n  {third}"
    ));
    let reaper = Reaper::embedded(store.clone(), relay.clone(), POLL);
    let key = key.clone();
    let (reaped, served, _) = tokio::join!(
        reaper.run(stop.clone()),
        app::keep_running(&args.command, (&url, &key), &stop).inspect_err(|_| stop.cancel()),
        stop.run_until_cancelled(dev.keep_up(is_applied))
    );
    let _ = fs::remove_file(running_file);
    dev.workers.join_all().await.into_iter().collect::<Result<(), _>>()?;
    api.await??;
    reaped?;
    relay.stop().await;
    served
}

/// Keeps definitions in step with the files, and workers in step with the definitions.
struct Dev<'a> {
    args: &'a Args,
    client: Client,
    users: Users<'a>,
    relay: &'a Relay,
    stop: &'a CancellationToken,
    /// Those that have a worker.
    queues: BTreeSet<Name>,
    workers: JoinSet<std::io::Result<()>>,
    /// The first worker takes it.
    for_apps: Option<tokio::net::TcpListener>,
}

impl Dev<'_> {
    async fn keep_up(&mut self, mut is_applied: bool) {
        let contents = || self.args.files.iter().map(|path| fs::read(path).ok()).collect::<Vec<_>>();
        let (mut tried, mut last_error) = (contents(), String::new());
        loop {
            tokio::time::sleep(2 * POLL).await;
            let is_changed = std::mem::replace(&mut tried, contents()) != tried;
            if is_changed || (!is_applied && !self.args.command.is_empty()) {
                let error = self.apply().await.err().map(|error| format!("{error:#}")).unwrap_or_default();
                is_applied = error.is_empty();
                if !is_applied && (is_changed || error != last_error) {
                    eprintln!("Not applied: {}", output::safe_lines(&error));
                }
                last_error = error;
            }
            if let Err(error) = self.follow_catalog().await {
                tracing::debug!("{error}");
            }
        }
    }

    async fn apply(&self) -> Result<()> {
        if !self.args.files.is_empty() {
            let applied =
                definitions::send(&self.client, definitions::plainly(definitions::read(&self.args.files)?)).await?;
            eprintln!("Applied {}.", counted(applied.items.len(), "definition"));
        }
        Ok(())
    }

    /// Definitions may also have come from `leasehold apply`.
    async fn follow_catalog(&mut self) -> Result<()> {
        let catalog = self.users.dev().await?.catalog;
        let wanted = catalog.queues().into_iter().cloned().chain([Name::default_queue()]);
        let queues: Vec<_> = wanted.filter(|queue| self.queues.insert(queue.clone())).collect();
        if !queues.is_empty() {
            let settings = roles::embedded_worker(queues, POLL);
            self.workers.spawn(leasehold_worker::run(
                self.users.store.clone(),
                self.relay.clone(),
                settings,
                self.for_apps.take(),
                self.stop.clone(),
            ));
        }
        Ok(())
    }
}
