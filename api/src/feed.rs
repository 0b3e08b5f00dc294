//! Follows a task, or the turns of a thread: their events as they are committed, and their words as they are made.
//!
//! A reader pulls. So one that is slow holds up nothing, and gets all that it has missed in one piece.

use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use futures::future::OptionFuture;
use leasehold_base::{id::TaskId, json};
use leasehold_engine::model::thread::Speaker;
use leasehold_store::{Paging, Pulse, VisibleThread};
use leasehold_wire::{thread::Cursor, timeline::Event};
use tokio::{
    sync::watch,
    time::{Instant, sleep_until},
};

use crate::{
    drafts::{Draft, Edit, Shown},
    paging::MAX_LIMIT,
    participant::{self, Participant},
    problem::Answer,
    state::Shared,
    watchers::News,
};

/// A stream checks its reader's rights at least this often.
const RECHECK: Duration = Duration::from_secs(5);

pub(crate) enum Item {
    Event(Event),
    Edit(Edit),
}

pub(crate) struct TaskFeed {
    api: Shared,
    headers: HeaderMap,
    pub id: TaskId,
    last_sent: i64,
    /// The last that is known to be committed.
    step: u32,
    news: News<Pulse>,
    /// For a reader who wants the words.
    words: Option<(watch::Receiver<Draft>, Shown)>,
    is_caught_up: bool,
    has_ended: bool,
    recheck_at: Instant,
}

impl TaskFeed {
    pub fn new(api: Shared, headers: HeaderMap, id: TaskId, last_sent: i64) -> Self {
        let (news, recheck_at) = (api.watchers.tasks.watch(id), Instant::now());
        Self {
            api,
            headers,
            id,
            last_sent,
            step: 0,
            news,
            words: None,
            is_caught_up: false,
            has_ended: false,
            recheck_at,
        }
    }

    /// `may_have_text` says that the reader has been connected before.
    pub async fn with_words(mut self, may_have_text: bool) -> Answer<Self> {
        let (_, said) = match self.last_sent {
            0 => (0, 0),
            seq => self.api.store.last_message(self.id, Speaker::Assistant, seq).await?,
        };
        self.words = Some((self.api.watchers.drafts.watch(self.id), Shown::resumed(said, may_have_text)));
        Ok(self)
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Nothing once the task has ended, the reader may no longer see it, or the process is stopping.
    pub async fn next(&mut self) -> Option<Vec<Item>> {
        while !self.has_ended {
            // Taken before the events are read, which therefore hold all that was committed before these words.
            let draft = self.words.as_mut().map(|(draft, _)| draft.borrow_and_update().clone()).unwrap_or_default();
            let is_new = self.words.as_ref().is_some_and(|(_, shown)| shown.has_new_attempt(&draft));
            let mut items = Vec::new();
            if !self.is_caught_up || is_new {
                match self.read(&mut items).await {
                    Err(problem) if problem.status != StatusCode::SERVICE_UNAVAILABLE => return None,
                    Err(_) => self.is_caught_up = true,
                    Ok(()) => {}
                }
                self.recheck_at = Instant::now() + RECHECK;
            }
            if let Some((_, shown)) = self.words.as_mut().filter(|_| self.is_caught_up) {
                items.extend(shown.follow(&draft).into_iter().map(Item::Edit));
            }
            if !items.is_empty() {
                return Some(items);
            }
            if self.is_caught_up && !self.has_ended {
                self.wait().await?;
            }
        }
        None
    }

    async fn wait(&mut self) -> Option<()> {
        let words = OptionFuture::from(self.words.as_mut().map(|(draft, _)| draft.changed()));
        tokio::select! {
            biased;
            () = self.api.stopping.cancelled() => return None,
            _ = self.news.changed() => self.is_caught_up = false,
            () = sleep_until(self.recheck_at) => self.is_caught_up = false,
            Some(_) = words => {}
        }
        Some(())
    }

    async fn read(&mut self, items: &mut Vec<Item>) -> Answer<()> {
        let store = &self.api.store;
        let Participant { by, .. } = participant::authenticate(&self.api, &self.headers, &Default::default()).await?;
        let task = store.task_head(&by.principal, self.id).await??;
        let events = match self.last_sent < task.pulse.last_event {
            true => store.events(&task, Paging { limit: MAX_LIMIT, after: Some(self.last_sent) }).await?.items,
            false => Vec::new(),
        };
        // A task that is no turn has no messages, and its output takes their place.
        let wants_output = self.words.is_some() && events.last().is_some_and(|it| it.kind == "task.succeeded");
        let ended = if wants_output { Some(store.task(&by.principal, self.id).await??) } else { None };
        let output =
            ended.filter(|task| task.spec.turn().is_none()).and_then(|task| task.progress.output.read::<String>());
        self.last_sent = events.last().map_or(task.pulse.last_event.max(self.last_sent), |event| event.seq);
        self.is_caught_up = self.last_sent >= task.pulse.last_event;
        self.has_ended = self.is_caught_up && task.pulse.status.is_final();
        for event in events {
            items.extend(self.edits_before(&event, output.as_deref()).into_iter().map(Item::Edit));
            items.push(Item::Event(event));
        }
        Ok(())
    }

    fn edits_before(&mut self, Event { kind, data, .. }: &Event, output: Option<&str>) -> Vec<Edit> {
        let Some((_, shown)) = &mut self.words else { return Vec::new() };
        let step = data["step"].as_u64().unwrap_or_default() as u32;
        match (&**kind, output) {
            ("message.created", _) if data["role"] == "assistant" => {
                return shown.commit(step, &json::text(&data["content"]));
            }
            ("task.succeeded", Some(output)) => return shown.commit(u32::MAX, output),
            ("task.succeeded" | "task.refused", _) => return shown.end(self.step),
            ("task.failed" | "task.cancelled", _) => return shown.end(u32::MAX),
            ("step.decided", _) => self.step = step,
            ("lease.lost" | "planner.failed" | "step.dropped", _) => shown.fail_after(self.step),
            _ => {}
        }
        Vec::new()
    }
}

/// One turn after another, for as long as the thread is there.
pub(crate) struct ThreadFeed {
    api: Shared,
    headers: HeaderMap,
    thread: VisibleThread,
    news: News<i32>,
    /// Where the reader stood when it reached the present turn.
    from: Cursor,
    turn: Option<TaskFeed>,
}

impl ThreadFeed {
    pub fn new(api: Shared, headers: HeaderMap, thread: VisibleThread, from: Cursor) -> Self {
        Self { news: api.watchers.threads.watch(thread.id), api, headers, thread, from, turn: None }
    }

    /// With the number and the task of their turn.
    pub async fn next(&mut self) -> Option<(i32, TaskId, Vec<Item>)> {
        loop {
            if let Some(turn) = &mut self.turn {
                match turn.next().await {
                    Some(items) => return Some((self.from.turn, turn.id, items)),
                    None if turn.has_ended() => {
                        (self.from, self.turn) = (Cursor { turn: self.from.turn + 1, seq: 0 }, None)
                    }
                    None => return None,
                }
            }
            match self.open_turn().await {
                Err(problem) if problem.status != StatusCode::SERVICE_UNAVAILABLE => return None,
                Ok(turn @ Some(_)) => self.turn = turn,
                _ => drop(
                    self.api.stopping.run_until_cancelled(tokio::time::timeout(RECHECK, self.news.changed())).await?,
                ),
            }
        }
    }

    async fn open_turn(&mut self) -> Answer<Option<TaskFeed>> {
        let reader = participant::authenticate(&self.api, &self.headers, &Default::default()).await?;
        reader.same_thread(&self.api, &self.thread).await?;
        let Some((turn, task)) = self.api.store.turn_from(&self.thread, self.from.turn).await? else { return Ok(None) };
        self.from = Cursor { turn, seq: if turn == self.from.turn { self.from.seq } else { 0 } };
        let feed = TaskFeed::new(self.api.clone(), self.headers.clone(), task, self.from.seq);
        // The first two events of a turn are its submission and its message, before which nothing is said.
        feed.with_words(self.from.seq >= 2).await.map(Some)
    }
}
