//! `leasehold dev`: all three roles in one process, with a database and keys of its own.

pub mod postgres;
pub mod tether;

use std::{
    fs,
    io::Write,
    net::SocketAddr,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use leasehold_domain::{
    access::{Grants, Role},
    catalog::Catalog,
    definition::{Definition, plan::Draft},
    id::{Name, Tenant},
    json,
};
use leasehold_reaper::Reaper;
use leasehold_store::{Address, Store};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use self::postgres::Postgres;
use crate::{client::Client, definitions, output, roles, settings::Services};

const DEFAULT_FOLDER: &str = ".leasehold";
const RUNNING_FILE: &str = "running.json";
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
    /// The queues to take tasks from, besides those of the files' agents
    #[arg(long, env = "LEASEHOLD_QUEUE", default_value = "default", value_delimiter = ',')]
    queue: Vec<Name>,
    #[command(flatten)]
    services: Services,
}

/// How the client commands find a running `dev`.
#[derive(Serialize, Deserialize)]
pub struct Running {
    pub url: String,
    pub key: String,
}

pub fn find_running() -> Option<Running> {
    let here = std::env::current_dir().ok()?;
    let stated = std::env::var_os("LEASEHOLD_DATA_DIR").map(PathBuf::from);
    let mut folders = stated.into_iter().chain(here.ancestors().map(|folder| folder.join(DEFAULT_FOLDER)));
    folders.find_map(|folder| serde_json::from_slice(&fs::read(folder.join(RUNNING_FILE)).ok()?).ok())
}

fn write_private(path: &Path, text: &str) -> Result<()> {
    let file = fs::OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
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
    let Some(migrated) = stop.run_until_cancelled(leasehold_store::migrate(&address)).await else { return Ok(()) };
    migrated?;
    let (store, relay) = args.services.open(address).await?;
    let url = format!("http://{}", listener.local_addr()?);
    let api = tokio::spawn(leasehold_api::serve(listener, store.clone(), relay.clone(), stop.clone()));

    let users = Users { store: &store, tenant: "dev".parse()?, folder: &args.data_dir };
    users.grant(&Catalog::default()).await?;
    let (key, reviewer_key) = (users.key("dev").await?, users.key("reviewer").await?);
    let client = Client::new(&url, key.clone())?;
    let catalog = apply(args, &client, &users, &key).await?;
    let queues = catalog.definitions().filter_map(|(_, definition)| match definition {
        Definition::Agent(agent) => Some(agent.queue),
        _ => None,
    });
    let queues = queues.chain(args.queue.clone()).collect::<std::collections::BTreeSet<_>>().into_iter().collect();
    let settings = leasehold_worker::Settings {
        name: roles::default_worker_name(),
        queues,
        concurrency: 256,
        lease: Duration::from_secs(15),
        slice: Duration::from_secs(10),
        poll: POLL,
        drain: Duration::from_secs(3),
    };
    let worker = tokio::spawn(leasehold_worker::run(store.clone(), relay.clone(), settings, stop.clone()));

    let running_file = args.data_dir.join(RUNNING_FILE);
    write_private(&running_file, &json::encode(&Running { url: url.clone(), key: key.clone() }))?;
    output::line(format_args!(
        "Leasehold is running. In this folder, `leasehold task …` and `leasehold review …` find it by themselves.\n\
         LEASEHOLD_URL={url}\nLEASEHOLD_API_KEY={key}\n\
         An R3 call needs a second person. To be that person: --api-key {reviewer_key}"
    ));
    let reaper = Reaper { store: store.clone(), relay: relay.clone(), interval: POLL };
    tokio::join!(reaper.run(stop.clone()), stop.run_until_cancelled(apply_on_change(args, &client, &users, &key)));
    let _ = fs::remove_file(running_file);
    worker.await??;
    api.await??;
    relay.stop().await;
    Ok(())
}

async fn apply(args: &Args, client: &Client, users: &Users<'_>, key: &str) -> Result<std::sync::Arc<Catalog>> {
    if !args.files.is_empty() {
        let applied = definitions::send(client, definitions::read(&args.files)?, false, false).await?;
        eprintln!("Applied {} definitions.", applied.items.len());
    }
    let catalog =
        users.store.authenticate(key).await?.context("the key of `dev` has been revoked; start it again")?.catalog;
    users.grant(&catalog).await.map(|()| catalog)
}

async fn apply_on_change(args: &Args, client: &Client, users: &Users<'_>, key: &str) {
    let contents = || args.files.iter().map(|path| fs::read(path).ok()).collect::<Vec<_>>();
    let mut applied = contents();
    loop {
        tokio::time::sleep(5 * POLL).await;
        let current = contents();
        if current != applied {
            applied = current;
            if let Err(error) = apply(args, client, users, key).await {
                eprintln!("Not applied: {}", output::safe_lines(&format!("{error:#}")));
            }
        }
    }
}

/// `dev`, who may do everything, and `reviewer`, the second person that an R3 call needs.
struct Users<'a> {
    store: &'a Store,
    tenant: Tenant,
    folder: &'a Path,
}

impl Users<'_> {
    /// Both hold every permission that a definition asks for.
    async fn grant(&self, catalog: &Catalog) -> Result<()> {
        let asked = catalog.definitions().flat_map(|(_, definition)| match definition {
            Definition::Tool(tool) => [tool.permission, tool.approval.permission],
            Definition::Agent(agent) => [agent.permission, None],
            _ => [None, None],
        });
        let permissions: Vec<_> = asked.flatten().collect();
        for (user, roles) in [("dev", vec![Role::Admin, Role::Operator]), ("reviewer", vec![Role::Reviewer])] {
            let grants = Grants { roles, permissions: permissions.clone(), active: true };
            self.store.set_user(None, &self.tenant, &user.parse()?, &grants).await??;
        }
        Ok(())
    }

    /// The same key as last time, if it still works.
    async fn key(&self, user: &str) -> Result<String> {
        let path = self.folder.join(format!("{user}.key"));
        if let Ok(key) = fs::read_to_string(&path)
            && self.store.authenticate(&key).await?.is_some()
        {
            return Ok(key);
        }
        let key = self.store.create_key(None, &self.tenant, &user.parse()?, None).await??.secret;
        write_private(&path, &key).map(|()| key)
    }
}
