//! All of Leasehold's SQL. It offers whole operations, never a transaction, and takes its rules from the engine.

mod apps;
mod audit;
mod db;
mod definitions;
mod encryption;
mod files;
mod identity;
mod limits;
mod outbox;
mod presence;
mod reviews;
mod search;
mod stats;
mod store;
mod tasks;
mod threads;

pub use self::{
    apps::{
        builds::Build,
        connections::{ConnectionState, HeldConnection},
        keys::AppKey,
    },
    audit::{AuditFilter, AuditScope},
    db::{
        address::Address,
        backlog::Backlog,
        cipher::EncryptionKeys,
        error::{Error, Result},
        paging::{Listed, Paging},
        reconnect,
        schema::migrate,
    },
    definitions::{
        apply::{ApplyOptions, NotApplied},
        schedules::ScheduleState,
    },
    encryption::reseal::Resealed,
    files::{
        bucket::Bucket,
        links::Said,
        parts::PART_BYTES,
        read::{Reach, VisibleFile},
        upload::NewFile,
    },
    identity::{
        authenticated::Authenticated,
        keys::{KeyTerms, NewKey},
        logins::KeyKind,
    },
    limits::{
        circuits::{CircuitAdmission, CircuitFailure},
        quotas::{Quota, QuotaChange},
        throttles::Admission,
    },
    outbox::{deliveries::DeliveryAttempt, notices::PostedNotice, row::OutboxRow},
    search::Found,
    store::{StatusChanges, Storage, Store},
    tasks::{
        callbacks::SignedTicket,
        claim::{Claim, Heartbeats, Renewal},
        gateways::TreeProgress,
        insert::Idempotency,
        lease::{Checkpointed, Lease, Onward},
        listing::Payloads,
        outline::{Calls, Child},
        queries::{Pulse, TaskHead, VisibleTask},
        snapshot::Snapshot,
    },
    threads::{queries::VisibleThread, tokens::TokenScope},
};
