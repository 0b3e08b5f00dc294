//! Slack's buttons, and the links between Slack's users and ours.

use std::time::Duration;

use axum::{
    extract::{Request, State},
    http::StatusCode,
};
use leasehold_base::{
    id::{Name, Tenant, UserName},
    json,
    refusal::Refusal,
    time::Time,
};
use leasehold_definitions::channel::{Channel, Slack};
use leasehold_engine::model::{
    audit::{AuditOutcome, AuditRecord},
    review::{DecisionKind, ReviewDecision},
};
use leasehold_outbound::{http, secrets::Secrets, slack};
use leasehold_store::AuditScope;
use leasehold_wire::slack::Button;
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::{
    extract::{Body, Caller, Path, bytes, header},
    problem::{Answer, Problem},
    state::Shared,
};

/// Slack shows an error unless it is answered within three seconds. A decision that takes longer goes on.
const PATIENCE: Duration = Duration::from_secs(2);

struct Press {
    button: Button,
    decision: DecisionKind,
    slack_user: Name,
}

impl Press {
    fn read(form: &[u8]) -> Option<Self> {
        let (_, payload) = url::form_urlencoded::parse(form).find(|(name, _)| name == "payload")?;
        let payload = json::parse(payload.as_bytes()).ok().filter(|payload| payload["type"] == "block_actions")?;
        let action = &payload["actions"][0];
        Some(Self {
            button: serde_json::from_str(action["value"].as_str()?).ok()?,
            decision: Button::DECISIONS.into_iter().find(|decision| action["action_id"] == decision.as_str())?,
            slack_user: payload["user"]["id"].as_str()?.parse().ok()?,
        })
    }
}

/// Take a press of a button in Slack
///
/// This is the request URL for a Slack app's interactivity. Slack's signature takes the place of a key.
#[utoipa::path(post, path = "/v1/slack/actions", tag = "policy", security(()),
    request_body(content = String, content_type = "application/x-www-form-urlencoded"),
    responses((status = 200, description = "Taken. A refusal is told to the user in Slack")))]
pub(super) async fn press_button(State(api): State<Shared>, request: Request) -> Answer<StatusCode> {
    let [timestamp, signature] = ["x-slack-request-timestamp", "x-slack-signature"]
        .map(|name| header(request.headers(), name).unwrap_or_default().to_owned());
    let body = bytes(request, &api).await?;
    let press = Press::read(&body).ok_or_else(unsigned)?;
    let taken = tokio::spawn(async move {
        let (slack, now) = verify(&api, &press.button, (&timestamp, &signature), &body).await?;
        let refusal = decide(&api, &press).await.err();
        tokio::spawn(async move { tell(&api, &slack, &press, refusal, now).await });
        Ok(StatusCode::OK)
    });
    match tokio::time::timeout(PATIENCE, taken).await {
        Ok(ended) => ended.unwrap_or_else(|_| Err(Problem::internal())),
        Err(_) => Ok(StatusCode::OK),
    }
}

fn unsigned() -> Problem {
    Problem::unauthenticated("this is no signed press of one of Leasehold's buttons")
}

/// The request must be signed with the secret of a channel that serves the button's tenant.
async fn verify(api: &Shared, button: &Button, headers: (&str, &str), body: &[u8]) -> Answer<(Slack, Time)> {
    let (catalog, now) = api.store.catalog_and_time().await?;
    let channel = catalog.channel(&button.channel).filter(|(_, channel)| channel.serves(&button.tenant));
    let slack = channel.and_then(|(_, channel)| channel.slack.clone()).ok_or_else(unsigned)?;
    let secret = Secrets::of(&button.tenant).reveal(slack.signing_secret.as_ref().ok_or_else(unsigned)?).await;
    let secret = secret.inspect_err(|fault| tracing::error!("a press in Slack cannot be verified: {fault}"));
    secret
        .is_ok_and(|secret| slack::is_signed(&secret, headers, body, now))
        .then_some((slack, now))
        .ok_or_else(unsigned)
}

async fn decide(api: &Shared, Press { button, decision, slack_user }: &Press) -> Answer<()> {
    let by = api.store.linked_to_slack(&button.tenant, slack_user).await?.ok_or_else(|| {
        Refusal::forbidden(format!("no active user is linked to your Slack id, {slack_user}; ask an admin to link it"))
    })?;
    let decided = async {
        let review = api.store.review(&by, button.review).await??;
        let (expected_version, plan_hash) = (button.version, Some(button.plan_hash.clone()));
        let decision = ReviewDecision { expected_version, plan_hash, ..ReviewDecision::on(&review, *decision) };
        api.store.decide(&by, button.review, &decision).await??;
        Ok::<_, Problem>(())
    };
    let decided = decided.await;
    if let Some(refusal) = decided.as_ref().err().filter(|problem| problem.status < 500) {
        let detail = json!({"review_id": button.review, "code": refusal.code});
        let record = AuditRecord::done("POST /v1/slack/actions", Some(by.actor_in(&by.tenant)), detail);
        api.store
            .record(AuditScope::under(&by.tenant), AuditRecord { outcome: AuditOutcome::Refused, ..record })
            .await?;
    }
    decided
}

/// Only the one who pressed sees it. A decision that was taken shows in the message itself.
async fn tell(api: &Shared, slack: &Slack, press: &Press, refusal: Option<Problem>, now: Time) {
    let Some(refusal) = refusal else { return };
    let text = format!("Your decision was not taken: {}.", refusal.detail);
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let fields = json!({"channel": slack.channel, "user": press.slack_user, "text": text, "parse": "none"});
    let mut secrets = Secrets::of(&press.button.tenant);
    let told = slack::call((&api.http, &mut secrets), slack, ("chat.postEphemeral", &fields), now);
    if let Err(fault) = http::within(Channel::TIMEOUT, told).await {
        tracing::warn!("a user in Slack was not told of a refusal: {fault}");
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SlackLink {
    /// Slack's id of the member, such as `U012AB3CD`.
    id: Name,
}

/// Link a user to a Slack user, whose presses then count as theirs
#[utoipa::path(put, path = "/v1/tenants/{tenant}/users/{user}/slack", tag = "identity", request_body = SlackLink, params(("tenant" = Tenant, Path), ("user" = UserName, Path)), responses((status = 204, description = "Linked")))]
pub(super) async fn link_slack_user(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path((tenant, user)): Path<(Tenant, UserName)>,
    Body(link): Body<SlackLink>,
) -> Answer<StatusCode> {
    api.store.link_slack_user(Some(&by.principal), (&tenant, &user), Some(&link.id)).await??;
    Ok(StatusCode::NO_CONTENT)
}

/// Remove a user's link to Slack
#[utoipa::path(delete, path = "/v1/tenants/{tenant}/users/{user}/slack", tag = "identity", params(("tenant" = Tenant, Path), ("user" = UserName, Path)), responses((status = 204, description = "Removed")))]
pub(super) async fn unlink_slack_user(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path((tenant, user)): Path<(Tenant, UserName)>,
) -> Answer<StatusCode> {
    api.store.link_slack_user(Some(&by.principal), (&tenant, &user), None).await??;
    Ok(StatusCode::NO_CONTENT)
}
