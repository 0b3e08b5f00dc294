//! Threads and their messages, as users send and see them.

use std::{fmt, str::FromStr};

use leasehold_base::{
    file::FileRef,
    id::{CallId, Name, ReviewId, Tag, TaskId, UserName},
    payload::Payload,
    refusal::Refusal,
    time::{Span, Time},
    word_enum,
};
use leasehold_definitions::catalog::Catalog;
use leasehold_engine::{
    access::Principal,
    model::{
        review::{DecisionKind, Review, ReviewKind},
        status::Status,
        thread::Said,
    },
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

word_enum! {
    pub enum IfBusy {
        Queue,
        Steer,
        Interrupt,
        Reject,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(
    untagged,
    expecting = "expected text, or a list of parts such as {\"type\": \"text\", \"text\": \"…\"} and {\"$file\": ID}"
)]
pub enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum Part {
    File(FileRef),
    Typed(TypedPart),
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TypedPart {
    Text { text: String },
    File { file: FileRef },
}

impl Content {
    pub fn into_said(self, id: Uuid) -> Result<Said, Refusal> {
        let parts = match self {
            Self::Text(text) => return Said::new(id, text, Vec::new()),
            Self::Parts(parts) => parts,
        };
        let (mut texts, mut files) = (Vec::new(), Vec::new());
        for part in parts {
            match part {
                Part::Typed(TypedPart::Text { text }) => texts.push(text),
                Part::File(file) | Part::Typed(TypedPart::File { file }) => files.push(file),
            }
        }
        Said::new(id, texts.join("\n\n"), files)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMessage {
    /// Needed the first time. Later it changes the thread's agent, from the next turn on.
    pub agent: Option<String>,
    pub content: Content,
    /// `queue`, unless stated.
    pub if_busy: Option<IfBusy>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Accepted {
    /// The message's.
    pub id: Uuid,
    /// The task that it began, answers or steers.
    pub task_id: TaskId,
    /// Where to follow the thread's events from, to see all that comes of it. Null for a task in no thread.
    #[schema(value_type = Option<String>)]
    pub cursor: Option<Cursor>,
}

/// A place in a thread's events: after event `seq` of that turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Cursor {
    pub turn: i32,
    pub seq: i64,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.turn, self.seq)
    }
}

impl FromStr for Cursor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = |(turn, seq): (&str, &str)| Some(Self { turn: turn.parse().ok()?, seq: seq.parse().ok()? });
        text.split_once('-').and_then(read).ok_or("not the id of a thread's event")
    }
}

impl TryFrom<String> for Cursor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Cursor> for String {
    fn from(cursor: Cursor) -> Self {
        cursor.to_string()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ThreadOutline {
    pub key: Tag,
    pub owner: UserName,
    pub agent: Name,
    /// How many it has had.
    pub turns: i32,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    /// When its user last wrote.
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Thread)]
pub struct ThreadView {
    #[serde(flatten)]
    pub outline: ThreadOutline,
    /// The one that is running or parked.
    pub turn: Option<TurnView>,
    /// How many wait behind it.
    pub queued_turns: usize,
    /// Where to follow its events from, to see that turn whole and all later ones.
    #[schema(value_type = String)]
    pub cursor: Cursor,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Turn)]
pub struct TurnView {
    pub task_id: TaskId,
    pub status: Status,
    /// The code of its reason, such as `question` or `approval`.
    pub waiting_for: Option<String>,
    pub approvals: Vec<ApprovalView>,
}

/// A call that waits for a person. A thread's token sees what it is about only if it may decide it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = WaitingApproval)]
pub struct ApprovalView {
    pub review_id: ReviewId,
    pub call_id: CallId,
    pub can_decide: bool,
    pub version: u32,
    pub tool: Option<String>,
    #[schema(value_type = Value)]
    pub arguments: Payload,
    pub impact: Option<String>,
    /// Why to look twice, if the task has read untrusted content.
    #[serde(default)]
    pub caution: Option<String>,
    pub plan_hash: Option<String>,
}

impl ApprovalView {
    /// Gives nothing for another kind of review.
    pub fn new(review: &Review, by: &Principal, catalog: &Catalog, is_token: bool) -> Option<Self> {
        let call = review.call.clone().filter(|_| review.kind == ReviewKind::Approval)?;
        let tool = catalog.tool(&call.tool).map(|(_, tool)| tool);
        let is_in_chat = tool.is_some_and(|tool| tool.approval.in_chat);
        let can_decide = (is_in_chat || !is_token) && review.right_to(by, DecisionKind::Approve, tool).is_ok();
        let (call_id, shown) = (call.id, Some(call).filter(|_| can_decide || !is_token));
        Some(Self {
            review_id: review.id,
            call_id,
            can_decide,
            version: review.version,
            tool: shown.as_ref().map(|call| call.tool.clone()),
            arguments: shown.as_ref().map(|call| call.arguments.clone()).unwrap_or_default(),
            impact: shown.as_ref().and_then(|call| call.impact.clone()),
            caution: shown.as_ref().and_then(|_| review.untrusted_in_words()),
            plan_hash: shown.and_then(|call| call.plan_hash),
        })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewThreadToken {
    /// Needed if the thread does not exist yet.
    pub agent: Option<String>,
    /// 15 minutes unless stated, and at most a day.
    #[schema(value_type = Option<String>)]
    pub expires_in: Option<Span>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ThreadToken {
    pub token: String,
    #[schema(value_type = String, format = DateTime)]
    pub expires_at: Time,
}
