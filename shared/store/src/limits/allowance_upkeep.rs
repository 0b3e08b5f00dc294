//! Lists what is used of allowances, and tidies their sums.

use leasehold_base::{id::Name, money::Money};
use leasehold_definitions::definition::Kind;
use leasehold_engine::{access::PolicyReader, model::allowance::Draw};
use leasehold_wire::allowance::AllowanceView;

use super::allowances::{self, Sum, digest_of, remove_if_empty, seconds, used};
use crate::{
    db::{codec::parse, column::DRAW_KEY, error::Result, paging::Paging},
    store::Store,
};

impl Store {
    /// Each set against what is used now.
    pub async fn assess(&self, reader: PolicyReader<'_>, draws: &[Draw]) -> Result<Vec<Draw>> {
        let (mut db, mut assessed) = (self.core.pool.session("reading allowances").await?, Vec::new());
        for draw in draws {
            assessed.push(draw.clone().after(used(&mut db, reader.tenant(), draw).await?));
        }
        Ok(assessed)
    }

    /// The sums that have been drawn on, by allowance. `after` is the `cursor` of one.
    pub async fn allowances(
        &self,
        reader: PolicyReader<'_>,
        (name, key): (Option<&Name>, Option<&String>),
        paging: Paging<String>,
    ) -> Result<Vec<AllowanceView>> {
        let catalog = self.catalog().await?;
        let names = catalog.names(Kind::Allowance).filter(|it| name.is_none_or(|name| name == *it));
        let after = paging.after.as_deref().and_then(|after| after.split_once(':')).unwrap_or_default();
        let (mut db, mut views) = (self.core.pool.session("listing allowances").await?, Vec::new());
        for (name, (_, allowance)) in
            names.filter(|name| ***name >= *after.0).filter_map(|it| Some((it, catalog.allowance(it)?)))
        {
            let unused = Draw::new(name, allowance, key.cloned(), Money::default());
            let list = sqlx::query_file!(
                "src/limits/allowance_sums.sql",
                &**reader.tenant(),
                &**name,
                seconds(allowance.window),
                if **name == *after.0 { after.1 } else { "" },
                key.map(|_| digest_of(db.codec(), &unused)),
                (paging.limit - views.len()) as i64
            );
            let rows = db.run(|c| list.fetch_all(c)).await?;
            if rows.is_empty() && **name != *after.0 && views.len() < paging.limit {
                views.push(AllowanceView::new(unused.clone(), &digest_of(db.codec(), &unused)));
            }
            for row in rows {
                let key = row.key.as_deref().map(|key| db.codec().open(DRAW_KEY, reader.tenant(), key)).transpose()?;
                views
                    .push(AllowanceView::new(Draw { key, used: parse(&row.used)?, ..unused.clone() }, &row.key_digest));
            }
        }
        Ok(views)
    }

    /// Removes some draws that have aged and the sums that are then empty, and says whether there may be more. Those of
    /// a retired allowance age by its last window.
    pub async fn tidy_allowances(&self) -> Result<bool> {
        const SUMS_AT_ONCE: i64 = 100;
        let (catalog, mut has_more) = (self.catalog().await?, false);
        for name in
            catalog.all_names(Kind::Allowance).filter(|it| catalog.unreadable(Kind::Allowance, it, None).is_none())
        {
            let mut versions = (1..=catalog.latest(Kind::Allowance, name).0).rev();
            let Some(allowance) = versions.find_map(|version| catalog.allowance_at(name, version)) else { continue };
            let mut tx = self.core.begin("tidying allowances").await?;
            let lock = sqlx::query!(
                "SELECT tenant, key_digest FROM allowance_sums WHERE allowance = $1 AND (tenant, key_digest) IN (
                     SELECT tenant, key_digest FROM draws
                     WHERE allowance = $1 AND ages_from <= statement_timestamp() - make_interval(secs => $2) LIMIT $3
                 ) FOR UPDATE SKIP LOCKED",
                &**name,
                seconds(allowance.window),
                SUMS_AT_ONCE
            );
            let sums = tx.db.run(|c| lock.fetch_all(c)).await?;
            has_more |= sums.len() as i64 > SUMS_AT_ONCE / 2;
            let sum = |tenant, digest| (Sum { tenant, name: name.to_string(), digest }, allowance.window);
            let sums = sums.into_iter().map(|row| sum(row.tenant, row.key_digest)).collect();
            for sum in allowances::lock(&mut tx.db, &sums).await?.keys() {
                remove_if_empty(&mut tx.db, sum).await?;
            }
            tx.commit().await?;
        }
        Ok(has_more)
    }
}
