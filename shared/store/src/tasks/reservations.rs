//! Commits, together, the checkpoints that also take or settle business keys and draws.
//!
//! Their authors have taken it that each key is free and each allowance has room. One for which that is not so, or
//! which would have to wait for it, is a miss like any other.

use std::collections::{BTreeMap, HashSet};

use leasehold_base::money::Money;
use leasehold_engine::{
    model::{
        allowance::DrawChange,
        business_key::{KeyChange, KeyFate},
        change::Change,
    },
    policy::draws::in_the_way,
};
use uuid::Uuid;

use super::{
    business_keys::{self, Holding, Key, Taking},
    save::{self, ChangedRows, Checkpoints},
    snapshot::Snapshot,
};
use crate::{
    db::{batch::Batch, codec::Codec, core::Core, error::Result, pool::Session},
    limits::allowances::{self, Drawing, Sum},
};

/// What one change does to business keys and allowances.
#[derive(Default)]
pub(crate) struct Reserved {
    /// Of the catalog that the windows and the scopes of keys were read from.
    generation: i64,
    /// What must be free: the key that it takes, under each tool that shares keys.
    free: Vec<Key>,
    taken: Vec<Taking>,
    held: Vec<Holding>,
    drawn: Vec<Drawing>,
    settled: Vec<Uuid>,
}

impl Reserved {
    /// Gives nothing for a change that needs its task's lock.
    pub fn by(codec: &Codec, Snapshot { task, catalog, .. }: &Snapshot, change: &Change) -> Option<Self> {
        if change.reaches_further() {
            return None;
        }
        let mut all = Self { generation: catalog.generation, ..Self::default() };
        for KeyChange { key, call_id, fate } in &change.business_keys {
            let under = |tool: &str| Key::new(codec, &task.tenant, tool, &key.digest);
            match fate {
                KeyFate::Reserved { arguments_digest } => {
                    all.free.extend(catalog.tools_sharing_keys(&key.tool).iter().map(|tool| under(tool)));
                    all.taken.push(Taking::new(codec, under(&key.tool), (task.id, *call_id), arguments_digest));
                }
                KeyFate::Held { outcome, expires_at } => {
                    all.held.push(Holding::new(codec, under(&key.tool), (task.id, *call_id), outcome, *expires_at))
                }
                KeyFate::Retaken { .. } | KeyFate::Freed => return None,
            }
        }
        for draw in &change.draws {
            match draw {
                DrawChange::Reserved(call, draw) => all.drawn.push(Drawing::new(codec, task, *call, draw)),
                DrawChange::Settled(call) => all.settled.push(call.0),
                DrawChange::Released(_) => return None,
            }
        }
        Some(all)
    }

    pub fn is_empty(&self) -> bool {
        self.taken.is_empty() && self.held.is_empty() && self.drawn.is_empty() && self.settled.is_empty()
    }
}

pub(crate) struct Reservations;

type Item = (ChangedRows, Box<Reserved>);

impl Batch for Reservations {
    type Item = Item;
    type Answer = bool;

    fn bytes((rows, reserved): &Item) -> usize {
        // Each key takes a place in Postgres's table of locks, which all sessions share.
        const BYTES_PER_LOCK: usize = 16 << 10;
        Checkpoints::bytes(rows)
            + reserved.free.len() * BYTES_PER_LOCK
            + reserved.held.iter().map(Holding::bytes).sum::<usize>()
    }

    async fn run(core: &Core, all: &[Item]) -> Result<Vec<bool>> {
        match commit(core, all).await {
            // Whoever has frozen with a sum locked must hold up only the writes that share it.
            Err(error) if error.is_lock_timeout() => Ok(vec![false; all.len()]),
            other => other,
        }
    }
}

async fn commit(core: &Core, all: &[Item]) -> Result<Vec<bool>> {
    let mut db = core.pool.session("reserving keys and draws").await?;
    db.begin_with("BEGIN; SET LOCAL lock_timeout = '250ms'").await?;
    let with_keys = with_free_keys(&mut db, all).await?;
    let sums = with_keys.iter().flat_map(|&at| &all[at].1.drawn).map(|it| (it.sum.clone(), it.draw.window)).collect();
    let mut used = allowances::lock(&mut db, &sums).await?;
    let tried: Vec<_> = with_keys.into_iter().filter(|&at| take_room(&mut used, &all[at].1.drawn)).collect();

    let mut is_saved = vec![false; all.len()];
    for (&at, saved) in tried.iter().zip(save::save(&mut db, tried.iter().map(|&at| &all[at].0).collect()).await?) {
        is_saved[at] = saved;
    }
    let saved: Vec<_> = all.iter().zip(&is_saved).filter(|(_, is_saved)| **is_saved).map(|(item, _)| item).collect();
    let drawn: Vec<_> = saved.iter().flat_map(|(_, it)| &it.drawn).collect();
    business_keys::hold(&mut db, &saved.iter().flat_map(|(_, it)| &it.held).collect::<Vec<_>>()).await?;
    business_keys::take(&mut db, &saved.iter().flat_map(|(_, it)| &it.taken).collect::<Vec<_>>()).await?;
    allowances::settle(&mut db, &saved.iter().flat_map(|(_, it)| &it.settled).copied().collect::<Vec<_>>()).await?;
    allowances::draw(&mut db, &drawn).await?;
    for sum in sums.keys().filter(|sum| !drawn.iter().any(|it| it.sum == **sum)) {
        allowances::remove_if_empty(&mut db, sum).await?;
    }
    db.end_with("COMMIT").await?;
    saved.iter().for_each(|(rows, _)| rows.common.committed(core));
    Ok(is_saved)
}

/// The places of those that know the present catalog, and whose keys are free and now locked. Of two that want one key,
/// the first gets it.
async fn with_free_keys(db: &mut Session<'_>, all: &[Item]) -> Result<Vec<usize>> {
    if all.iter().all(|(_, it)| it.taken.is_empty() && it.drawn.is_empty()) {
        return Ok((0..all.len()).collect());
    }
    let wanted: Vec<_> = all.iter().flat_map(|(_, it)| &it.free).collect();
    let (generation, mut free): (_, HashSet<_>) = business_keys::lock_free(db, &wanted).await?;
    let mut gets = |it: &Reserved| it.generation == generation && it.free.iter().all(|key| free.remove(key));
    Ok((0..all.len()).filter(|&at| gets(&all[at].1)).collect())
}

/// Adds the draws to what is used, if all of them fit.
fn take_room(used: &mut BTreeMap<Sum, Money>, drawn: &[Drawing]) -> bool {
    let draws: Vec<_> = drawn.iter().map(|it| it.draw.clone().after(used[&it.sum])).collect();
    let fits = in_the_way(&draws, None).is_none();
    used.extend(drawn.iter().zip(draws).filter(|_| fits).map(|(it, draw)| (it.sum.clone(), draw.used + draw.amount)));
    fits
}
