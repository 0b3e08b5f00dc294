//! What a tool's answer means: what its definition says, or else what is usual for its transport.

use std::collections::BTreeMap;

use leasehold_base::{
    fault::{Failure, Fault, FaultKind},
    json,
    payload::Payload,
    time::Span,
};
use leasehold_definitions::{
    rule::scope::Scope,
    shaping::{Meaning, Shaping},
};
use leasehold_engine::model::{attempt::Attempt, outcome::Outcome, protocol::CallStatus};
use leasehold_outbound::{
    reply::{Reply, gist},
    secrets::Secrets,
};
use serde_json::Value;

/// The most of one header that is kept.
const MAX_HEADER_BYTES: usize = 8 << 10;

/// What an answer means if no rule says otherwise.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usual {
    Done(CallStatus),
    /// The tool will call back.
    Accepted,
    Failed,
    Unauthorized,
    /// It failed, but perhaps only after it had taken effect.
    Unconfirmed,
    Faulted(FaultKind),
}

pub(super) struct Answer {
    pub usual: Usual,
    /// The error's code, if it turns out to be one.
    pub code: String,
    /// What an error's message starts with.
    pub label: String,
    pub reply: Reply,
    /// The variable that the rules read. Nothing in it is hidden yet.
    pub response: Value,
    pub headers: BTreeMap<String, String>,
    pub text: Option<String>,
    pub retry_after: Option<Span>,
}

impl Answer {
    pub fn judge(mut self, is_write: bool, shaping: &Shaping, scope: &Scope, secrets: &Secrets) -> Attempt {
        let mut problem = None;
        match shaping.meaning(&[scope, &[("response", (&self.response).into())]].concat()) {
            Ok(Some(Meaning::Uncertain)) => self.usual = Usual::Faulted(FaultKind::Uncertain),
            Ok(Some(Meaning::Retry)) => self.usual = Usual::Faulted(FaultKind::NotSent),
            // A refusal of our credentials says that already, and no rule could ask for its dead letter.
            Ok(Some(Meaning::Failed)) if self.usual == Usual::Unauthorized => {}
            Ok(Some(Meaning::Failed)) => self.usual = Usual::Failed,
            Err(key) if is_write || matches!(self.usual, Usual::Done(_) | Usual::Accepted) => {
                problem = Some(("invalid_rule", format!("the tool's `{key}` could not be evaluated on the reply")));
            }
            Ok(None) | Err(_) => {}
        }
        if problem.is_none() && matches!(self.usual, Usual::Done(_)) {
            let misfit = |why| ("invalid_result", format!("the reply does not fit the tool's `result.schema`: {why}"));
            problem = self.reply.check(shaping).err().map(misfit);
        }
        // An answer that cannot be made out does not show whether a write happened.
        match problem {
            Some((code, message)) if is_write => Attempt::Faulted(Fault::uncertain(code, message)),
            Some((code, message)) => Outcome::failed(Failure::new(code, message), Payload::NULL).into(),
            None if self.usual == Usual::Accepted => Attempt::Accepted,
            None => self.into_attempt(is_write, shaping, secrets),
        }
    }

    fn into_attempt(self, is_write: bool, shaping: &Shaping, secrets: &Secrets) -> Attempt {
        let stored = |mut text: String, max_bytes| {
            secrets.redact(&mut text);
            json::cut(&text, max_bytes).into_owned()
        };
        let mut outcome = Outcome {
            headers: self.headers.into_iter().map(|(name, value)| (name, stored(value, MAX_HEADER_BYTES))).collect(),
            text: self.text.map(|text| stored(text, shaping.max_bytes)),
            unconfirmed: is_write && self.usual == Usual::Unconfirmed,
            ..Outcome::new(CallStatus::Failed, self.reply.into_stored(shaping, secrets).into())
        };
        if let Usual::Done(status) = self.usual {
            return Outcome { status, ..outcome }.into();
        }
        let said = outcome.text.as_deref().map_or_else(|| gist(&outcome.result.parse()), |text| gist(&text.into()));
        let message = format!("{} {said}", self.label);
        outcome.error = Some(Failure::new(&self.code, message.trim()));
        match self.usual {
            Usual::Faulted(kind) => {
                let status = self.response["status"].as_u64().map(|status| status as u16);
                Attempt::Faulted(Fault {
                    status,
                    ..Fault::new(kind, &self.code, message.trim()).retry_after(self.retry_after)
                })
            }
            Usual::Unauthorized => Attempt::Unauthorized(outcome.into()),
            _ => outcome.into(),
        }
    }
}
