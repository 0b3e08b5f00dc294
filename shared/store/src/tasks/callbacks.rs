//! Signs the URLs that tools call back, and takes what they bring.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use hmac::{Hmac, KeyInit, Mac};
use leasehold_base::{json, refusal::Refusal};
use leasehold_definitions::tool::Tool;
use leasehold_engine::{
    commands::{Command, LeaseAction},
    model::{attempt::CallbackTicket, outcome::Outcome, protocol::CallStatus, task::Task},
};
use sha2::Sha256;

use super::late_reply::note_contradiction;
use crate::{
    db::error::{Error, Refusable, Result},
    store::Store,
};

/// A ticket that this installation signed. Only [`Store::read_callback_token`] makes one.
pub struct SignedTicket(CallbackTicket);

impl Store {
    async fn signer(&self, text: &str) -> Result<Hmac<Sha256>> {
        let read = async || {
            let read = sqlx::query_scalar!("SELECT callback_key FROM catalog");
            self.core.pool.session("reading the callbacks' key").await?.run(|c| read.fetch_one(c)).await
        };
        let key = self.callback_key.get_or_try_init(read).await?;
        Ok(Hmac::new_from_slice(key).map_err(Error::corrupt)?.chain_update(text))
    }

    pub async fn callback_token(
        &self,
        CallbackTicket { task, call, revision, dispatch }: &CallbackTicket,
    ) -> Result<String> {
        let text = BASE64.encode(json::encode(&(task, call, revision, dispatch)));
        Ok(format!("{text}.{}", BASE64.encode(self.signer(&text).await?.finalize().into_bytes())))
    }

    pub async fn read_callback_token(&self, token: &str) -> Result<Option<SignedTicket>> {
        let (text, signature) = token.split_once('.').unwrap_or_default();
        let is_ours = self.signer(text).await?.verify_slice(&BASE64.decode(signature).unwrap_or_default()).is_ok();
        let ticket = BASE64.decode(text).ok().filter(|_| is_ours);
        Ok(ticket.and_then(|ticket| serde_json::from_slice(&ticket).ok()).map(SignedTicket))
    }

    /// `shape` makes the outcome by the rules of the call's tool. Says whether that ended the call.
    pub async fn call_back(
        &self,
        SignedTicket(ticket): &SignedTicket,
        status: CallStatus,
        shape: impl FnOnce(&Task, &Tool) -> Result<Outcome, Refusal>,
    ) -> Refusable<bool> {
        let mut tx = self.core.begin("taking a callback").await?;
        let Some(mut snapshot) = tx.lock(ticket.task).await? else { return tx.rollback().await.map(|()| Ok(false)) };
        let call = snapshot.task.call(ticket.call).filter(|call| call.outcome.is_none());
        let Some(tool) = call.and_then(|call| call.admitted_tool(&snapshot.catalog)) else {
            if status.happened() {
                note_contradiction(&mut tx, &snapshot.task, ticket.call).await?;
            }
            return tx.commit().await.map(|()| Ok(false));
        };
        let outcome = match shape(&snapshot.task, tool) {
            Ok(outcome) => outcome,
            Err(refusal) => return tx.conclude(Err(refusal)).await,
        };
        let command = Command::CalledBack { ticket, outcome: &outcome };
        let _ = tx.change(&mut snapshot, LeaseAction::Outside, |transition| transition.apply(command)).await?;
        let is_taken = snapshot.task.call(ticket.call).is_some_and(|call| call.outcome.as_ref() == Some(&outcome));
        tx.commit().await.map(|()| Ok(is_taken))
    }
}
