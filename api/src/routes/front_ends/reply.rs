//! What both protocols do: take a message or a user's answers to approvals, and follow the turn until it needs them.

use std::collections::HashSet;

use axum::http::HeaderMap;
use futures::{Stream, StreamExt, stream};
use leasehold_base::{
    id::{CallId, ReviewId, Tag, TaskId},
    json,
    refusal::Refusal,
};
use leasehold_engine::model::{
    review::{DecisionKind, Review, ReviewDecision, ReviewStatus},
    thread::Speaker,
};
use leasehold_wire::{
    thread::{ApprovalView, Content, IfBusy, NewMessage},
    timeline::Event,
};

use crate::{
    drafts::Edit,
    extract::header,
    feed::{Item, TaskFeed},
    participant::Participant,
    problem::Answer,
    state::{Api, Shared},
};

/// What a front end asks for.
pub(super) enum Ask {
    /// The id is the front end's own, so that a repeated request is taken once.
    Say {
        id: Option<Tag>,
        content: Content,
    },
    Decide(Vec<Response>),
    /// A reply from its start and through its approvals: the one that showed this approval, or the one under way.
    Follow(Option<String>),
}

pub(super) struct Response {
    /// As [`Piece::Approval`] gave it.
    pub id: String,
    /// Nothing to go on waiting for someone else.
    pub approved: Option<bool>,
    pub note: Option<String>,
}

pub(super) enum Piece {
    Text(String),
    /// The text since the last message is taken back.
    Reset,
    /// That text is a message now.
    Message,
    /// Its id also says where the stream stood.
    Approval(String, ApprovalView),
    /// How a call ended that was shown as an approval.
    Outcome(CallId, String),
    /// The turn has ended, or waits for the user. It is always the last, unless `Failed` is.
    Done,
    Failed(String),
}

struct Reply {
    api: Shared,
    reader: Participant,
    feed: TaskFeed,
    shown_reviews: HashSet<ReviewId>,
    shown_calls: Vec<CallId>,
    ends_at_approvals: bool,
    has_text: bool,
}

/// Also gives the reply's id, which is the same whenever it is followed. Gives nothing if there is no turn to follow.
pub(super) async fn start(
    api: Shared,
    reader: Participant,
    headers: HeaderMap,
    (agent, key): (String, Tag),
    ask: Ask,
) -> Answer<Option<(String, impl Stream<Item = Piece>)>> {
    let (mut shown_reviews, mut shown_calls, ends_at_approvals) =
        (HashSet::new(), Vec::new(), !matches!(ask, Ask::Follow(_)));
    let place = match ask {
        Ask::Say { id, content } => {
            let if_busy = is_asked(&api, &reader, &key).await?.then_some(IfBusy::Steer);
            let message = NewMessage { agent: Some(agent), content, if_busy };
            let accepted = reader.post(&api, &key, message, id, header(&headers, "traceparent")).await?;
            accepted.cursor.map(|cursor| (accepted.task_id, cursor.seq + 1))
        }
        Ask::Follow(Some(approval)) => Some(find(&api, &reader, &key, &approval).await?.2),
        Ask::Follow(None) => {
            let thread = reader.thread(&api, None, &key).await?;
            api.store.thread_view(&reader.by, &thread, true).await??.turn.map(|turn| (turn.task_id, i64::MAX))
        }
        Ask::Decide(responses) => {
            let mut place = None;
            for response in responses {
                let (review, call, at) = find(&api, &reader, &key, &response.id).await?;
                decide(&api, &reader, &review, response).await?;
                shown_reviews.insert(review.id);
                shown_calls.push(call);
                place = place.max(Some(at));
            }
            place
        }
    };
    let Some((task, seq)) = place else { return Ok(None) };
    let (asked_at, _) = api.store.last_message(task, Speaker::User, seq).await?;
    let after = if ends_at_approvals { seq } else { asked_at };
    let feed = TaskFeed::new(api.clone(), headers, task, after).with_words(false).await?;
    let reply = Reply { api, reader, feed, shown_reviews, shown_calls, ends_at_approvals, has_text: false };
    let batches = stream::unfold(Some(reply), async |reply| {
        let mut reply = reply?;
        let pieces = reply
            .next()
            .await
            .unwrap_or_else(|| vec![Piece::Failed("the stream was cut off, but the turn goes on".into())]);
        let is_over = matches!(pieces.last(), Some(Piece::Done | Piece::Failed(_)));
        Some((stream::iter(pieces), (!is_over).then_some(reply)))
    });
    Ok(Some((format!("{task}.{asked_at}"), batches.flatten())))
}

/// A user who is asked for an approval and writes instead wants the agent to hear that first.
async fn is_asked(api: &Shared, reader: &Participant, key: &Tag) -> Answer<bool> {
    let Ok(thread) = reader.thread(api, None, key).await else { return Ok(false) };
    let turn = api.store.thread_view(&reader.by, &thread, reader.is_token()).await??.turn;
    Ok(turn.is_some_and(|turn| turn.approvals.iter().any(|it| it.can_decide)))
}

/// What the id of an approval in this thread stands for.
async fn find(api: &Shared, reader: &Participant, key: &Tag, id: &str) -> Answer<(Review, CallId, (TaskId, i64))> {
    let unknown = || Refusal::not_found("approval");
    let parts = id.split_once('.').and_then(|(id, seq)| id.parse().ok().zip(seq.parse().ok()));
    let (id, seq) = parts.ok_or_else(unknown)?;
    let (review, thread) = (reader.review(api, id).await?, reader.thread(api, None, key).await?);
    let (task, call) = review.task_id.zip(review.call_id()).ok_or_else(unknown)?;
    Ok((review, call, (api.store.turn_of(&thread, task).await?.ok_or_else(unknown)?, seq)))
}

/// A review that someone has decided meanwhile is left as it is. A revision opens another, so an id stands for one plan.
async fn decide(api: &Shared, reader: &Participant, review: &Review, response: Response) -> Answer<()> {
    if let Some(approved) = response.approved.filter(|_| review.status == ReviewStatus::Open) {
        reader.check_in_chat(review)?;
        let kind = if approved { DecisionKind::Approve } else { DecisionKind::Reject };
        let decision = ReviewDecision { note: response.note, ..ReviewDecision::on(review, kind) };
        api.store.decide(&reader.by.principal, review.id, &decision).await??;
    }
    Ok(())
}

impl Reply {
    async fn next(&mut self) -> Option<Vec<Piece>> {
        let (mut pieces, mut opened_at, mut last_seq) = (Vec::new(), None, 0);
        for item in self.feed.next().await? {
            match item {
                Item::Edit(Edit::Delta(text)) => {
                    self.has_text = true;
                    pieces.push(Piece::Text(text));
                }
                Item::Edit(Edit::Reset) => pieces.extend(std::mem::take(&mut self.has_text).then_some(Piece::Reset)),
                Item::Event(event) if event.kind == "review.opened" && !self.ends_at_approvals => {
                    let Participant { by, token } = &self.reader;
                    let id = event.data["review_id"].as_str()?.parse().ok()?;
                    let review = self.api.store.review(&by.principal, id).await.ok()?.ok()?;
                    let approval = ApprovalView::new(&review, &by.principal, &by.catalog, token.is_some());
                    pieces.extend(approval.map(|it| self.show(it, event.seq)));
                }
                Item::Event(event) => {
                    opened_at = opened_at.or((event.kind == "review.opened").then_some(event.seq));
                    last_seq = event.seq;
                    pieces.extend(self.piece_of(&event));
                }
            }
            if matches!(pieces.last(), Some(Piece::Done | Piece::Failed(_))) {
                return Some(pieces);
            }
        }
        if opened_at.is_some() {
            let open = self.api.store.approvals(&self.reader.by, self.feed.id, self.reader.is_token()).await.ok()?;
            let new: Vec<_> = open.into_iter().filter(|it| self.shown_reviews.insert(it.review_id)).collect();
            let end = (!new.is_empty()).then_some(Piece::Done);
            pieces.extend(new.into_iter().map(|it| self.show(it, last_seq)).chain(end));
        }
        Some(pieces)
    }

    fn show(&mut self, approval: ApprovalView, seq: i64) -> Piece {
        self.shown_calls.push(approval.call_id);
        Piece::Approval(format!("{}.{seq}", approval.review_id), approval)
    }

    fn piece_of(&mut self, Event { kind, data, .. }: &Event) -> Option<Piece> {
        match &**kind {
            "message.created" if data["role"] == "assistant" => {
                std::mem::take(&mut self.has_text).then_some(Piece::Message)
            }
            "call.settled" => {
                let call = self.shown_calls.iter().find(|id| data["call_id"] == id.to_string())?;
                Some(Piece::Outcome(*call, json::text(&data["status"]).into()))
            }
            "task.parked" if data["reason"]["code"] == "question" => Some(Piece::Done),
            "review.opened" if data["kind"] != "approval" => {
                Some(Piece::Failed("this turn waits for a person, and then goes on in the thread".into()))
            }
            "task.succeeded" | "task.refused" | "task.cancelled" => Some(Piece::Done),
            "task.failed" => Some(Piece::Failed("the agent could not finish this turn".into())),
            _ => None,
        }
    }
}

/// The text of a front end's message: its `content`, or its `parts`. Other kinds of part are refused.
pub(super) async fn content_of(api: &Api, sender: &Participant, message: &serde_json::Value) -> Answer<Content> {
    let mut content = message.get("parts").or(message.get("content")).cloned().unwrap_or_default();
    for part in content.as_array_mut().into_iter().flatten() {
        if let Some(file) = super::parts::file_of(api, sender, part).await? {
            *part = serde_json::json!(file);
        }
    }
    let unfit = "the last message must hold only text, and files that are inline or at a URL of `/v1/files`";
    Ok(serde_json::from_value(content).map_err(|_| Refusal::invalid("invalid_body", unfit))?)
}

/// What stands for the tool of an approval that the reader may not see.
pub(super) const HIDDEN_TOOL: &str = "approval";
