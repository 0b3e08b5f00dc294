//! Notes which untrusted results the owner of a gateway's task gets: when it ends, and whenever they fetch it.

use leasehold_base::id::Name;
use leasehold_engine::model::task::Task;

use crate::{
    db::{error::Result, pool::Session},
    store::Store,
};

impl Store {
    pub async fn note_untrusted_reads(&self, task: &Task, tools: &[Name]) -> Result<()> {
        if tools.is_empty() {
            return Ok(());
        }
        save(&mut self.core.pool.session("noting what a user has read").await?, task, tools).await
    }
}

pub(super) async fn save(db: &mut Session<'_>, task: &Task, tools: &[Name]) -> Result<()> {
    if tools.is_empty() {
        return Ok(());
    }
    let tools: Vec<_> = tools.iter().map(ToString::to_string).collect();
    let note = sqlx::query!(
        "INSERT INTO untrusted_reads SELECT $1, $2, unnest($3::text[]), clock_timestamp()
         ON CONFLICT (tenant, user_name, tool) DO UPDATE SET at = excluded.at",
        &*task.tenant,
        &*task.owner,
        &tools
    );
    db.run(|c| note.execute(c)).await.map(drop)
}
