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

    /// Notes that it applies its definitions, unless a newer build has applied its own. Says whether it may.
    pub(crate) async fn begin_apply(&self, db: &mut Session<'_>) -> Result<bool> {
        let note = sqlx::query!(
            "UPDATE app_builds own SET has_applied = true
             WHERE app = $1 AND build = $2 AND NOT EXISTS (SELECT FROM app_builds WHERE app = $1 AND has_applied AND rank > own.rank)",
            &**self.app,
            self.as_stored()
        );
        Ok(db.run(|c| note.execute(c)).await?.rows_affected() > 0)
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
