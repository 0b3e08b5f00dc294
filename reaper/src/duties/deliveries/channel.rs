//! Tells a channel of a review or a failed schedule, and keeps what it has said of a review true.

use leasehold_base::{fault::Fault, id::ReviewId, json};
use leasehold_definitions::channel::Channel;
use leasehold_engine::model::review::{Review, ReviewStatus};
use leasehold_outbound::{
    http::Client,
    mail::{self, MailMessage},
    secrets::Secrets,
    slack,
};
use leasehold_store::{DeliveryAttempt, PostedNotice, Store};
use leasehold_wire::{
    cloud_event::{CHANGED, ESCALATED},
    notice::Notice,
    slack::{Button, message},
};
use serde_json::Value;

pub(super) struct ChannelDelivery<'a> {
    pub store: &'a Store,
    pub http: &'a Client,
    pub channel: &'a Channel,
    pub due: &'a DeliveryAttempt,
    pub public_url: Option<&'a str>,
    pub secrets: &'a mut Secrets,
}

fn stored<T>(result: leasehold_store::Result<T>) -> Result<T, Fault> {
    result.map_err(|error| Fault::uncertain("database_unavailable", error.to_string()))
}

/// All that a message shows and that can change.
fn standing(review: &Review) -> (ReviewStatus, usize) {
    (review.status, review.votes.len())
}

impl ChannelDelivery<'_> {
    pub async fn deliver(mut self) -> Result<(), Fault> {
        let delivery = &self.due.delivery;
        match delivery.review {
            _ if !self.channel.serves(&delivery.about.tenant) => Ok(()),
            Some(review) => self.follow(review).await,
            None => {
                let event = json::parse(delivery.cloud_event.as_bytes()).unwrap_or_default();
                self.post(&Notice::of_failed_schedule(&event, self.public_url), None).await.map(drop)
            }
        }
    }

    /// Deliveries may overtake each other, so each reads the review again after it has sent something, and ends only
    /// once what it last sent is still true.
    async fn follow(&mut self, id: ReviewId) -> Result<(), Fault> {
        let (store, delivery) = (self.store, &self.due.delivery);
        let (mut posted, mut shown) = (stored(store.posted_notices(id, &delivery.webhook).await)?, None);
        while let Some(review) = stored(store.review_for_channel(id).await)?.filter(|it| shown != Some(standing(it))) {
            let (review, is_open) = (review.clone().linked(self.public_url), review.status == ReviewStatus::Open);
            let button = Button::of(&review, &delivery.webhook);
            if is_open && delivery.kind != CHANGED && posted.iter().all(|it| it.id != delivery.id) {
                let handle = self.post(&Notice::of_review(&review, delivery.kind == ESCALATED), button).await?;
                posted.push(PostedNotice { id: delivery.id, handle });
                stored(store.note_posted(id, &delivery.webhook, &posted[posted.len() - 1]).await)?;
            } else {
                self.update(&posted, &Notice::of_review(&review, false), button, is_open).await?;
            }
            if !is_open {
                return stored(store.forget_posted(&posted).await);
            }
            shown = Some(standing(&review));
        }
        Ok(())
    }

    /// Gives what the message is known by.
    async fn post(&mut self, notice: &Notice, button: Option<Button>) -> Result<String, Fault> {
        let Some(slack) = &self.channel.slack else { return self.mail(notice, None).await };
        let reply = self.slack("chat.postMessage", notice, button.as_ref(), (&slack.channel, None)).await?;
        Ok(format!("{} {}", reply["channel"].as_str().unwrap_or(&slack.channel), json::text(&reply["ts"])))
    }

    /// A mail cannot be changed, so one reply says how the review ended.
    async fn update(
        &mut self,
        posted: &[PostedNotice],
        notice: &Notice,
        button: Option<Button>,
        is_open: bool,
    ) -> Result<(), Fault> {
        if let Some(first) = posted.first().filter(|_| self.channel.mail.is_some() && !is_open) {
            self.mail(notice, Some(&first.handle)).await?;
        }
        for (channel, ts) in posted.iter().filter_map(|it| it.handle.split_once(' ')) {
            match self.slack("chat.update", notice, button.as_ref(), (channel, Some(ts))).await {
                Err(fault) if fault.failure.code != "message_not_found" => return Err(fault),
                _ => {}
            }
        }
        Ok(())
    }

    async fn slack(
        &mut self,
        method: &str,
        notice: &Notice,
        button: Option<&Button>,
        (channel, ts): (&str, Option<&str>),
    ) -> Result<Value, Fault> {
        let Some(slack) = &self.channel.slack else { return Ok(Value::Null) };
        let mut fields = message(notice, button.filter(|_| slack.signing_secret.is_some()));
        fields["channel"] = channel.into();
        ts.into_iter().for_each(|ts| fields["ts"] = ts.into());
        slack::call((self.http, self.secrets), slack, (method, &fields), self.due.now).await
    }

    async fn mail(&mut self, notice: &Notice, in_reply_to: Option<&str>) -> Result<String, Fault> {
        let reply_id = in_reply_to.map(|first| first.replace('@', ".closed@"));
        let message_id = reply_id.unwrap_or_else(|| format!("<{}@leasehold>", self.due.delivery.id));
        let subject = &format!("{}{}", if in_reply_to.is_some() { "Re: " } else { "" }, notice.title);
        if let Some(to) = &self.channel.mail {
            let letter = MailMessage { message_id: &message_id, in_reply_to, subject, text: notice.as_mail() };
            mail::send(to, letter, self.secrets).await?;
        }
        Ok(message_id)
    }
}
