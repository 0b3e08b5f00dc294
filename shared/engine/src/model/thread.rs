//! Conversations: what is said, a task's place among a thread's turns, and what earlier turns left behind.

use leasehold_base::{
    fault::Failure,
    file::FileRef,
    id::{FileId, Name, Tag, TaskId},
    json::{self, is_default},
    refusal::Refusal,
    time::Time,
    word_enum,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;
use uuid::Uuid;

use super::protocol::{CallObservation, Observation};

pub const MAX_MESSAGE_BYTES: usize = 256 << 10;
pub const MAX_MESSAGE_FILES: usize = 20;
/// Of the messages that a task has yet to hear.
pub const MAX_UNHEARD: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreadRef {
    pub id: Uuid,
    pub key: Tag,
    /// From 1.
    pub turn: i32,
}

word_enum! {
    pub enum Speaker {
        User,
        Assistant,
    }
}

/// What a user has just said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Said {
    pub id: Uuid,
    pub content: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Vec<FileRef>,
}

/// A message as an input, as an answer, or for a model: its text, or with files an object of both.
pub fn message_value(text: &str, files: &[FileRef]) -> Value {
    if files.is_empty() { text.into() } else { json!({"text": text, "files": files}) }
}

impl Said {
    pub fn new(id: Uuid, content: String, files: Vec<FileRef>) -> Result<Self, Refusal> {
        match content.len() {
            _ if files.len() > MAX_MESSAGE_FILES => {
                Err(Refusal::invalid("invalid_body", format!("a message may have {MAX_MESSAGE_FILES} files")))
            }
            _ if content.trim().is_empty() && files.is_empty() => {
                Err(Refusal::invalid("invalid_body", "`content` is empty"))
            }
            ..=MAX_MESSAGE_BYTES => Ok(Self { id, content, files }),
            _ => Err(Refusal::invalid("invalid_body", format!("a message may have {MAX_MESSAGE_BYTES} bytes"))),
        }
    }

    pub fn value(&self) -> Value {
        message_value(&self.content, &self.files)
    }

    pub fn file_ids(&self) -> Vec<FileId> {
        self.files.iter().map(|file| file.id).collect()
    }

    /// A planner that has not asked for messages may not know their type.
    pub fn as_observation(&self, takes_messages: bool) -> Observation {
        let Self { id, content, files } = self.clone();
        match takes_messages {
            true => Observation::Message { id, content, files },
            false => Observation::Feedback {
                error: Failure { message: json::text(&self.value()).into(), ..Failure::new("message", "") },
            },
        }
    }
}

/// The part of a task's progress that is about a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Talk {
    /// An earlier turn has not ended. That holds even once this one has, until it can pass the word on.
    #[serde(skip_serializing_if = "is_default")]
    pub awaits_turn: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub next_turn: Option<TaskId>,
    /// Steering that the next step will be told of. No write goes out before then.
    #[serde(skip_serializing_if = "is_default")]
    pub unheard: Vec<Said>,
    /// How often the task has been steered.
    #[serde(skip_serializing_if = "is_default")]
    pub steers: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Message)]
pub struct ThreadMessage {
    pub id: Uuid,
    pub role: Speaker,
    pub content: String,
    /// Those that a user attached, or that the turn's output names.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Vec<FileRef>,
    pub task_id: TaskId,
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
}

/// Stands for a thread's turns up to and including `through_turn`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub through_turn: i32,
    pub summary: String,
}

/// A thread as one of its turns finds it, in a form that belongs to no provider.
#[derive(Clone, Debug, Default)]
pub struct Past {
    pub summary: Option<Summary>,
    /// Those since the summary, oldest first, each with all that happened in it in order.
    pub turns: Vec<PastTurn>,
    /// The message that began the present turn.
    pub opening: Option<ThreadMessage>,
}

#[derive(Clone, Debug)]
pub struct PastTurn {
    pub number: i32,
    pub entries: Vec<PastEntry>,
}

#[derive(Clone, Debug)]
pub enum PastEntry {
    Message(ThreadMessage),
    Call(PastCall),
}

#[derive(Clone, Debug, Serialize)]
pub struct PastCall {
    pub task_id: TaskId,
    pub step: u32,
    #[serde(flatten)]
    pub call: CallObservation,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Memory {
    pub name: Name,
    pub content: String,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Time,
}
