//! Which build of an app is the newer: the one that first appeared later.

use leasehold_base::id::{Name, Tag};

use crate::{
    db::{error::Result, pool::Session},
    store::Store,
};

#[derive(Clone, Copy)]
pub struct Build<'a> {
    pub app: &'a Name,
    pub name: Option<&'a Tag>,
}

impl Build<'_> {
    pub(super) fn as_stored(&self) -> &str {
        self.name.map_or("", |name| name)
    }

    pub(crate) async fn is_outdated(&self, db: &mut Session<'_>) -> Result<bool> {
        let newest =
            sqlx::query_scalar!("SELECT build FROM app_builds WHERE app = $1 ORDER BY rank DESC LIMIT 1", &**self.app);
        Ok(db.run(|c| newest.fetch_optional(c)).await?.is_some_and(|newest| newest != self.as_stored()))
    }
}

impl Store {
    /// Code without a build cannot be told from earlier code without one, so it counts as new whenever it starts.
    pub async fn note_build(&self, build: Build<'_>, has_just_started: bool) -> Result<()> {
        let statement = sqlx::query!(
            "INSERT INTO app_builds (app, build) VALUES ($1, $2) ON CONFLICT (app, build) DO UPDATE SET rank = excluded.rank WHERE $3",
            &**build.app,
            build.as_stored(),
            has_just_started && build.name.is_none()
        );
        self.core.pool.session("noting a build").await?.run(|c| statement.execute(c)).await.map(drop)
    }
}
