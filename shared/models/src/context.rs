//! Keeps a conversation inside the model's context by shortening its oldest results. Nothing is ever left out, so no
//! call is parted from its result, and the stored results stay whole.

use leasehold_definitions::model::{Model, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    conversation::{Conversation, Item},
    formats, wire,
};

/// What is left of an old result: its source, its status and a glimpse.
const STUB_BYTES: usize = 160;
/// What saying that a result was shortened adds to it.
const MARK_BYTES: usize = 64;
/// Assumed until a reply has shown the model's real figure. Low, since JSON and Chinese both take many tokens.
const BYTES_PER_100_TOKENS: u64 = 300;

/// The planner's state. It only ever shortens more, so that the start of the conversation stays in the cache.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Window {
    /// How many of the oldest results are shortened.
    shortened: usize,
    /// How much of the newest of those is shown. The others are stubs.
    last_bytes: usize,
    bytes_per_100_tokens: Option<u64>,
    /// Below the size of the smallest request that the provider found too long.
    max_bytes: Option<usize>,
    /// How many of the oldest replies are sent without their reasoning.
    without_reasoning: usize,
    /// The provider has said that this model does not reason.
    has_no_reasoning: bool,
    /// The provider has refused a request with images or PDFs, and taken it without.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    takes_no_media: bool,
}

impl Window {
    /// The request's body, or nothing if no shortening makes it fit.
    pub fn fit(&mut self, model: &Model, conversation: &mut Conversation) -> Option<String> {
        let body = self.render(model, conversation);
        let Some(room) = self.room(model).filter(|room| body.len() > *room) else { return Some(body) };
        // Going well below the limit spares the cache for many steps, but is not worth cutting the newest result for.
        let (mut size, count) = (body.len(), conversation.results().count());
        for (index, result) in conversation.results().enumerate().skip(self.shortened.saturating_sub(1)) {
            let goal = if index + 1 == count { room } else { room * 3 / 4 };
            if size <= goal {
                break;
            }
            // A result is escaped once more inside the request, so cutting it saves more than its own length.
            let (shown, escaped) = (result.shown().len(), Value::from(result.shown()).to_string().len());
            let excess = (size - goal + MARK_BYTES) * shown / escaped;
            let kept = shown.saturating_sub(excess + MARK_BYTES).max(STUB_BYTES);
            size -= (shown.saturating_sub(kept + MARK_BYTES) * escaped / shown).min(size);
            (self.shortened, self.last_bytes) = (index + 1, kept);
        }
        let mut body = self.render(model, conversation);
        if body.len() > room {
            (self.shortened, self.last_bytes) = (count, STUB_BYTES);
            body = self.render(model, conversation);
        }
        (body.len() <= room).then_some(body)
    }

    fn render(&self, model: &Model, conversation: &mut Conversation) -> String {
        self.shorten(conversation);
        self.body(model, conversation).to_string()
    }

    pub fn shorten(&self, conversation: &mut Conversation) {
        if self.takes_no_media {
            conversation.withhold_media();
        }
        for (number, result) in (1..=self.shortened).zip(conversation.results()) {
            let max_bytes = if number == self.shortened { self.last_bytes } else { STUB_BYTES };
            result.max_bytes = Some(max_bytes).filter(|max| max + MARK_BYTES < result.text.len());
        }
        let replies = conversation.items.iter_mut().filter_map(|item| match item {
            Item::Assistant { keeps_reasoning, .. } => Some(keeps_reasoning),
            _ => None,
        });
        replies.take(self.without_reasoning).for_each(|keeps_reasoning| *keeps_reasoning = false);
    }

    pub fn body(&self, model: &Model, conversation: &Conversation) -> Value {
        let mut body = Value::Object(model.params.clone());
        body["model"] = model.name.as_str().into();
        // A streamed reply keeps its connection busy, so no proxy takes a long one for dead.
        body["stream"] = (body["stream"] != false).into();
        formats::of(model.api).request(&mut body, conversation);
        if self.has_no_reasoning {
            body["include"] = Value::Array(Vec::new());
        }
        body
    }

    /// How many bytes a request may have, leaving room for the reply.
    pub fn room(&self, model: &Model) -> Option<usize> {
        let stated = model.context_tokens.map(|tokens| {
            let for_reply = wire::max_output_tokens(model).unwrap_or(4096).min(tokens / 4);
            ((tokens - for_reply).saturating_mul(self.bytes_per_100_tokens.unwrap_or(BYTES_PER_100_TOKENS)) / 100)
                as usize
        });
        stated.into_iter().chain(self.max_bytes).min()
    }

    pub fn calibrate(&mut self, model: &Model, request_bytes: usize, tokens: Option<Tokens>) {
        let measured = tokens.and_then(|tokens| (request_bytes as u64 * 100).checked_div(tokens.input()));
        if let Some(measured) = measured.filter(|_| model.context_tokens.is_some()) {
            // Rounded down, so that the state is seldom rewritten.
            self.bytes_per_100_tokens = Some((measured / 50 * 50).clamp(150, 600));
        }
    }

    /// What has been learnt about the model, for a conversation that starts afresh.
    pub fn without_shortening(self) -> Self {
        Self { shortened: 0, last_bytes: 0, ..self }
    }

    pub fn without_media(self) -> Self {
        Self { takes_no_media: true, ..self }
    }

    pub fn overflowed(&mut self, request_bytes: usize) {
        self.max_bytes = Some(request_bytes * 4 / 5);
    }

    /// Newer models bind their reasoning to all that came before it, and refuse it once a result has been shortened
    /// or the task upgraded. Says whether there was any left to drop.
    pub fn drop_stale_reasoning(&mut self, conversation: &Conversation) -> bool {
        let replies = conversation.items.iter().filter(|item| matches!(item, Item::Assistant { .. })).count();
        std::mem::replace(&mut self.without_reasoning, replies) < replies
    }

    /// Says whether it had been asked for.
    pub fn stop_asking_for_reasoning(&mut self) -> bool {
        !std::mem::replace(&mut self.has_no_reasoning, true)
    }

    /// How many results are shortened, if that is news.
    pub fn shortens_more_than(&self, before: &Self) -> Option<usize> {
        ((self.shortened, self.last_bytes) != (before.shortened, before.last_bytes)).then_some(self.shortened)
    }
}
