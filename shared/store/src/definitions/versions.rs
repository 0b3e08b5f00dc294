//! Says who applied each version of a definition, and when.

use leasehold_base::id::Name;
use leasehold_definitions::definition::Kind;
use leasehold_engine::access::Operator;
use leasehold_wire::definition::Applied;

use crate::{db::error::Result, store::Store};

impl Store {
    /// Oldest first.
    pub async fn applied_versions(&self, _: Operator<'_>, kind: Kind, name: &Name) -> Result<Vec<Applied>> {
        let read = sqlx::query_as!(
            Applied,
            r#"SELECT version, applied_by, applied_at, body IS NULL AS "retired!" FROM definitions
               WHERE kind = $1 AND name = $2 ORDER BY version"#,
            kind.as_str(),
            &**name
        );
        self.core.pool.session("reading a definition's versions").await?.run(|c| read.fetch_all(c)).await
    }
}
