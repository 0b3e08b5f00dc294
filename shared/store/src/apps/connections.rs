//! Who is connected to which worker, and where the next connection should go.

use std::{collections::BTreeMap, net::SocketAddr, time::Duration};

use leasehold_base::id::{KeyId, Name, Tag};
use leasehold_definitions::destination::{Destination, DestinationKind, Line};
use leasehold_engine::access::Operator;
use leasehold_wire::app::{AppView, ConnectionView};
use uuid::Uuid;

use super::builds::Build;
use crate::{
    db::{codec::parse, error::Result},
    store::Store,
};

/// One connection, as its worker reports it.
pub struct HeldConnection<'a> {
    pub id: Uuid,
    pub key: KeyId,
    pub build: Build<'a>,
    pub name: Option<&'a Tag>,
    pub slots: usize,
    pub running: usize,
    pub takes_work: bool,
    pub is_draining: bool,
}

/// What the rest of the fleet knows about it.
pub struct ConnectionState {
    pub id: Uuid,
    pub is_replaced: bool,
    pub is_revoked: bool,
    /// Higher for a newer build.
    pub rank: i64,
    /// No other worker has a newer build.
    pub is_newest: bool,
}

impl Store {
    /// `held` are all that the worker has. They count as live for `lasts`.
    pub async fn report_connections(
        &self,
        (worker, worker_name): (Uuid, &str),
        held: &[HeldConnection<'_>],
        lasts: Duration,
    ) -> Result<Vec<ConnectionState>> {
        fn column<'a, T>(held: &[HeldConnection<'a>], of: impl Fn(&HeldConnection<'a>) -> T) -> Vec<T> {
            held.iter().map(of).collect()
        }
        let statement = sqlx::query_file_as!(
            ConnectionState,
            "src/apps/report.sql",
            worker,
            worker_name,
            &column(held, |it| it.id),
            &column(held, |it| it.build.app.to_string()),
            &column(held, |it| it.build.as_stored().to_owned()),
            &column(held, |it| it.name.map(ToString::to_string).unwrap_or_default()),
            &column(held, |it| it.slots as i32),
            &column(held, |it| it.running as i32),
            &column(held, |it| it.takes_work),
            &column(held, |it| it.key.0),
            lasts.as_secs_f64(),
            &column(held, |it| it.is_draining)
        );
        self.core.pool.session("reporting connections").await?.run(|c| statement.fetch_all(c)).await
    }

    pub async fn replace_connection(&self, app: &Name, id: Uuid) -> Result<()> {
        let statement =
            sqlx::query!("UPDATE app_connections SET is_replaced = true WHERE id = $1 AND app = $2", id, &**app);
        self.core.pool.session("replacing a connection").await?.run(|c| statement.execute(c)).await.map(drop)
    }

    /// Those with the fewest connections of this app come first.
    pub async fn listening_workers(&self, app: &Name) -> Result<Vec<SocketAddr>> {
        let statement = sqlx::query!(
            r#"SELECT host(listen_ip) AS "ip!", listen_port AS "port!" FROM workers w
               WHERE live_until > now() AND listen_port IS NOT NULL
               ORDER BY (SELECT count(*) FROM live_app_connections WHERE worker = w.id AND app = $1), random()"#,
            &**app
        );
        let rows = self.core.pool.session("looking for workers").await?.run(|c| statement.fetch_all(c)).await?;
        rows.iter().map(|row| Ok(SocketAddr::new(parse(&row.ip)?, row.port as u16))).collect()
    }

    pub(crate) async fn connected_apps(&self) -> Result<Vec<String>> {
        let statement = sqlx::query_scalar!(r#"SELECT DISTINCT app AS "app!" FROM live_app_connections"#);
        self.core.pool.session("looking for apps").await?.run(|c| statement.fetch_all(c)).await
    }

    /// Each that a current definition names or that is connected.
    pub async fn apps(&self, _: Operator<'_>) -> Result<Vec<AppView>> {
        self.all_apps().await
    }

    /// For whoever has the database's address.
    pub async fn all_apps(&self) -> Result<Vec<AppView>> {
        let catalog = self.catalog().await?;
        let mut apps: BTreeMap<_, _> = catalog.apps().into_iter().map(|app| (app.clone(), Vec::new())).collect();
        let mut db = self.core.pool.session("listing apps").await?;
        let statement = sqlx::query!(
            r#"SELECT id AS "id!", app AS "app!", nullif(build, '') AS build, name, worker_name AS "worker!", slots AS "slots!",
                running AS "running!", connected_at AS "connected_at!"
               FROM live_app_connections ORDER BY rank DESC, id"#
        );
        for row in db.run(|c| statement.fetch_all(c)).await? {
            apps.entry(parse(&row.app)?).or_default().push(ConnectionView {
                id: row.id,
                build: row.build,
                name: row.name,
                worker: row.worker,
                slots: row.slots,
                running: row.running,
                connected_at: row.connected_at,
            });
        }
        let mut views = Vec::new();
        for (name, connections) in apps {
            let line = Line::of(Destination::new(DestinationKind::App, &name)).to_string();
            let count = sqlx::query_scalar!(r#"SELECT count(*) AS "count!" FROM tasks WHERE waits_for = $1"#, line);
            views.push(AppView { name, connections, waiting: db.run(|c| count.fetch_one(c)).await? });
        }
        Ok(views)
    }
}
