//! Who takes part in a conversation: a user, a service that acts for its customer, or a browser with a thread's token.

use axum::{
    extract::FromRequestParts,
    http::{Extensions, HeaderMap, request::Parts},
};
use leasehold_base::{
    id::{ReviewId, Tag, UserName},
    json,
    refusal::Refusal,
};
use leasehold_engine::model::review::Review;
use leasehold_store::{Authenticated, Idempotency, TokenScope, VisibleThread};
use leasehold_wire::thread::{Accepted, ApprovalView, NewMessage};

use crate::{
    extract::{self, Newcomers, bearer_token},
    problem::{Answer, Problem},
    state::{Api, Shared},
};

#[derive(Clone)]
pub(crate) struct Participant {
    pub by: Authenticated,
    /// All that a token's holder may reach.
    pub token: Option<TokenScope>,
}

impl FromRequestParts<Shared> for Participant {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Answer<Self> {
        authenticate(api, &parts.headers, &parts.extensions).await
    }
}

/// The same, for a route from before threads, at which a service makes no customer.
pub(crate) struct Decider(pub Participant);

impl FromRequestParts<Shared> for Decider {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Answer<Self> {
        identify(api, &parts.headers, &parts.extensions, Newcomers::Refused).await.map(Self)
    }
}

pub(crate) async fn authenticate(api: &Api, headers: &HeaderMap, request: &Extensions) -> Answer<Participant> {
    identify(api, headers, request, Newcomers::Added).await
}

async fn identify(api: &Api, headers: &HeaderMap, request: &Extensions, newcomers: Newcomers) -> Answer<Participant> {
    let Some(token) = bearer_token(headers).filter(|token| token.starts_with(TokenScope::PREFIX)) else {
        return Ok(Participant { by: extract::authenticate(api, headers, request, newcomers).await?, token: None });
    };
    let found = api.store.authenticate_thread_token(token).await?;
    let (by, scope) = found.ok_or_else(|| Problem::unauthenticated("the token is unknown or has expired"))?;
    Ok(Participant { by, token: Some(scope) })
}

impl Participant {
    pub fn is_token(&self) -> bool {
        self.token.is_some()
    }

    pub fn with_a_key(self) -> Answer<Authenticated> {
        if self.is_token() { Err(Refusal::forbidden("a thread's token cannot do this").into()) } else { Ok(self.by) }
    }

    fn check_reach(&self, owner: Option<&UserName>, key: &Tag) -> Result<(), Refusal> {
        let is_own = owner.is_none_or(|owner| *owner == self.by.principal.user);
        if self.token.as_ref().is_none_or(|token| token.key == *key && is_own) {
            Ok(())
        } else {
            Err(Refusal::not_found("thread"))
        }
    }

    pub async fn thread(&self, api: &Api, owner: Option<&UserName>, key: &Tag) -> Answer<VisibleThread> {
        self.check_reach(owner, key)?;
        Ok(api.store.thread(&self.by.principal, owner, key).await??)
    }

    /// Fails once it has been erased, or may no longer be seen.
    pub async fn same_thread(&self, api: &Api, known: &VisibleThread) -> Answer<()> {
        let now = self.thread(api, Some(&known.outline.owner), &known.outline.key).await?;
        if now.id == known.id { Ok(()) } else { Err(Refusal::not_found("thread").into()) }
    }

    pub async fn post(
        &self,
        api: &Api,
        key: &Tag,
        mut message: NewMessage,
        once: Option<Tag>,
        traceparent: Option<&str>,
    ) -> Answer<Accepted> {
        self.check_reach(None, key)?;
        if let Some(token) = &self.token
            && *message.agent.get_or_insert_with(|| token.agent.to_string()) != *token.agent
        {
            return Err(Refusal::forbidden(format!("this token is for the agent `{}`", token.agent)).into());
        }
        let once =
            once.map(|key| Idempotency { key, request_digest: json::digest(&(&message.agent, &message.content)) });
        let extras = (once.as_ref(), Some(leasehold_telemetry::traceparent(traceparent)));
        let (thread, accepted) = api.store.post_message((&self.by, self.is_token()), key, message, extras).await??;
        api.watchers.threads.hint(thread);
        api.watchers.tasks.hint(accepted.task_id);
        Ok(accepted)
    }

    /// For a token, only one of its own thread.
    pub async fn review(&self, api: &Api, id: ReviewId) -> Answer<Review> {
        let review = api.store.review(&self.by.principal, id).await??;
        let is_within_reach = match (&self.token, review.task_id) {
            (None, _) => true,
            (Some(token), Some(task)) => {
                api.store.turn_of(&self.thread(api, None, &token.key).await?, task).await?.is_some()
            }
            (Some(_), None) => false,
        };
        if is_within_reach { Ok(review) } else { Err(Refusal::not_found("review").into()) }
    }

    /// A token is shown neither where a call goes nor the task's other writes.
    pub fn shown(&self, mut review: Review) -> Review {
        if self.is_token() {
            (review.subject, review.channels, review.url) = Default::default();
            review.call.iter_mut().for_each(|call| call.target = None);
        }
        review
    }

    /// A token sees and decides only what is meant for a chat page.
    pub fn check_in_chat(&self, review: &Review) -> Answer<()> {
        let view = ApprovalView::new(review, &self.by.principal, &self.by.catalog, true);
        match !self.is_token() || view.is_some_and(|view| view.can_decide) {
            true => Ok(()),
            false => {
                Err(Refusal::forbidden("a thread's token decides only `remember` and tools with `approval.in_chat`")
                    .into())
            }
        }
    }
}
