//! Whatever deliveries go to. A webhook and a channel never have the same name.

use leasehold_base::{id::Name, time::Span};

use crate::{
    catalog::Catalog,
    channel::Channel,
    definition::Kind,
    pacing::Retry,
    webhook::{self, Webhook},
};

#[derive(Clone, Copy)]
pub enum Receiver<'a> {
    Webhook(&'a Webhook),
    Channel(&'a Channel),
}

impl Receiver<'_> {
    pub const KINDS: [Kind; 2] = [Kind::Webhook, Kind::Channel];

    pub fn kind(self) -> Kind {
        if matches!(self, Self::Webhook(_)) { Kind::Webhook } else { Kind::Channel }
    }

    pub fn timeout(self) -> Span {
        if let Self::Webhook(webhook) = self { webhook.timeout } else { Channel::TIMEOUT }
    }

    pub fn retry(self) -> Retry {
        if let Self::Webhook(webhook) = self { webhook.retry } else { webhook::default_retry() }
    }
}

impl Catalog {
    pub fn receiver(&self, name: &str) -> Option<Receiver<'_>> {
        let webhook = self.webhook(name).map(|(_, webhook)| Receiver::Webhook(webhook));
        webhook.or_else(|| Some(Receiver::Channel(self.channel(name)?.1)))
    }

    pub fn receivers(&self) -> impl Iterator<Item = (&Name, Receiver<'_>)> {
        let names = Receiver::KINDS.into_iter().flat_map(|kind| self.names(kind));
        names.filter_map(|name| Some((name, self.receiver(name)?)))
    }

    pub fn channels(&self) -> impl Iterator<Item = (&Name, &Channel)> {
        self.names(Kind::Channel).filter_map(|name| Some((name, self.channel(name)?.1)))
    }
}
