//! The messages in channels that tell of a review, for as long as they may need an update.

use leasehold_base::id::{Name, ReviewId};
use leasehold_engine::model::review::Review;
use uuid::Uuid;

use crate::{db::error::Result, reviews::queries::read_review, store::Store};

pub struct PostedNotice {
    /// That of the delivery which posted it.
    pub id: Uuid,
    pub handle: String,
}

impl Store {
    /// Whole, since the channel was chosen for its tenant. Nothing once it has been removed.
    pub async fn review_for_channel(&self, id: ReviewId) -> Result<Option<Review>> {
        read_review(&mut self.core.pool.session("reading a review").await?, id).await
    }

    pub async fn posted_notices(&self, review: ReviewId, channel: &Name) -> Result<Vec<PostedNotice>> {
        let statement = sqlx::query_as!(
            PostedNotice,
            "SELECT id, handle FROM posted_notices WHERE review_id = $1 AND channel = $2 ORDER BY posted_at",
            review.0,
            &**channel
        );
        self.core.pool.session("reading posted notices").await?.run(|c| statement.fetch_all(c)).await
    }

    pub async fn note_posted(&self, review: ReviewId, channel: &Name, posted: &PostedNotice) -> Result<()> {
        let insert = sqlx::query!(
            "INSERT INTO posted_notices (id, review_id, channel, handle) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
            posted.id,
            review.0,
            &**channel,
            posted.handle
        );
        self.core.pool.session("noting a posted notice").await?.run(|c| insert.execute(c)).await.map(drop)
    }

    pub async fn forget_posted(&self, posted: &[PostedNotice]) -> Result<()> {
        let ids: Vec<_> = posted.iter().map(|it| it.id).collect();
        let remove = sqlx::query!("DELETE FROM posted_notices WHERE id = ANY ($1)", &ids);
        self.core.pool.session("removing posted notices").await?.run(|c| remove.execute(c)).await.map(drop)
    }
}
