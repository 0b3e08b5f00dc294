//! The loop that makes a language model a planner. All three APIs share it.

mod exchange;

use futures::future::BoxFuture;
use leasehold_base::{
    fault::{Fault, FaultKind},
    file,
    id::Name,
    json,
    payload::Payload,
    time::Span,
};
use leasehold_definitions::model::{Model, ModelApi};
use leasehold_engine::{
    model::{
        history::History,
        protocol::{Action, Decision, Request, Spent},
        thread::{Past, PastEntry},
    },
    policy::gate::Gate,
};
use leasehold_outbound::secrets::Secrets;
use leasehold_store::VisibleFile;
use serde_json::Value;

use super::{
    background,
    interface::{Planner, Question},
};
use crate::work_item::WorkItem;
use leasehold_models::{
    chat,
    context::Window,
    conversation::{Conversation, Item},
    earlier::{self, Older},
    errors::{self, Refused},
    formats,
    offers::{self, Offer},
    prompt::{Prompt, SummaryOf},
    recall::Moment,
    turn::{Entry, Turn},
    wire::{self, Reply, Stop},
};

const MAX_UNLOGGED_BYTES: usize = 64 << 10;

pub(super) struct ModelPlanner<'a>(pub &'a Name);

impl Planner for ModelPlanner<'_> {
    fn decide<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Result<Decision, Fault>> {
        Box::pin(next_step(self.0, question))
    }
}

async fn next_step(name: &Name, Question { item, request, history, secrets }: Question<'_>) -> Result<Decision, Fault> {
    let retired = || Fault::permanent("unknown_model", format!("the model `{name}` is no longer defined"));
    let (model_version, model) = item.snapshot.catalog.model(name).ok_or_else(retired)?;
    let (task, mut log) = (&item.snapshot.task, Vec::new());
    let (past, memories) = (background::past(item, true).await?, background::memories(item).await?);
    let offers = offers_of(item, (history, &past), &mut log);
    let fallback = Some(name).filter(|name| item.agent().planner.model.as_ref() != Some(name));
    let mut conversation = match Conversation::recall(
        Moment { task, agent: item.agent(), step: request.step, history },
        &offers,
        (model.api, fallback),
    ) {
        Ok(conversation) => conversation,
        Err(deferred) => return Ok(Decision { log_append: Some(log), ..Decision::new(deferred) }),
    };

    // The stored window is the main model's. A fallback works its own out at each step.
    let before: Window = request.state.read().filter(|_| fallback.is_none()).unwrap_or_default();
    let mut window = before;
    let mut prompt = Prompt {
        at: item.snapshot.now(),
        agent_version: task.agent_version,
        model: name.clone(),
        model_version,
        window,
        memories: Prompt::changed_memories(&history.steps, memories.as_deref().unwrap_or_default()),
        summary_of: None,
        unlogged_reply: None,
        digest: String::new(),
    };
    // A provider may bind its reasoning to all that came before, so the past changes only before a turn's first reply.
    let may_summarise =
        item.snapshot.task.spec.turn().is_some() && conversation.items.iter().all(|it| matches!(it, Item::User(_)));
    let older = |window: &Window, is_full| {
        let asked = SummaryOf { room: window.room(model), is_full, halvings: 0 };
        Older::of(&past, asked.room, is_full).filter(|_| may_summarise).map(|older| (older, asked))
    };
    conversation.items.splice(..0, earlier::items(&past, &memories.unwrap_or_default(), &offers, model.api));
    let files = item.files(&conversation.named_files()).await?;
    conversation.attach(&files.iter().map(|file| file.info.clone()).collect::<Vec<_>>(), false);
    let asked = match older(&window, false) {
        Some(older) => Err(older),
        None => match ask_with_files(item, model, request, (&mut conversation, &files), &mut window, secrets).await {
            Err(fault) if fault.kind == FaultKind::ContextFull => Err(older(&window, true).ok_or(fault)?),
            asked => Ok(asked?),
        },
    };
    let (reply, first_token) = match asked {
        Ok(replied) => replied,
        Err(older) => {
            let summarised = Box::pin(summarise(item, model, request, (older, prompt), secrets)).await?;
            let state = fallback.is_none().then(|| json::to_value(&window.without_shortening()));
            return Ok(Decision { state, log_append: Some(log), model: Some(name.clone()), ..summarised });
        }
    };
    let usage = usage_of(&reply, model);

    let (mut summary, mut said) = (None, None);
    (prompt.window, prompt.digest) = (window, conversation.digest());
    if !matches!(reply.stop, Stop::Complete | Stop::Paused) {
        prompt.unlogged_reply =
            Some(json::cut(&formats::of(model.api).text(&reply.message), MAX_UNLOGGED_BYTES).into());
    }
    let action = match reply.stop {
        Stop::Cut | Stop::Full => {
            Action::invalid("reply_cut", "your reply was cut off at the length limit and has been dropped; be briefer")
        }
        Stop::Slip(why) => {
            Action::invalid("invalid_reply", format!("your reply could not be read and has been dropped: {why}"))
        }
        Stop::Refused(reason) => Action::Refuse { reason },
        Stop::Unfinished(reason) => return Err(errors::unfinished(Some(&reason))),
        Stop::Complete | Stop::Paused => {
            let mut turn = Turn::mend(
                model.api,
                reply.message,
                reply.stop == Stop::Paused,
                request.step,
                &conversation.call_ids(),
            );
            turn.fallback = fallback.cloned();
            let text = turn.text();
            let action = turn.first_action(&offers, item.agent());
            summary = Some(json::cut(&text, 500).into_owned()).filter(|text| !text.is_empty());
            said = Some(text).filter(|_| !turn.calls().is_empty());
            // Providers refuse a history that holds an empty reply.
            log.extend((!turn.is_empty()).then(|| json::to_value(&Entry::Turn(turn))));
            action
        }
    };
    let state = (window != before && fallback.is_none()).then(|| json::to_value(&window));
    let shortened = window.shortens_more_than(&before);
    let (log_append, model, prompt) = (Some(log), Some(name.clone()), Some(Payload::of(&prompt)));
    Ok(Decision {
        state,
        log_append,
        summary,
        usage,
        shortened,
        first_token,
        model,
        said,
        prompt,
        ..Decision::new(action)
    })
}

/// They are listed at step 1, and again once the task runs another version. What earlier replies called stays.
fn offers_of(item: &WorkItem, (history, past): (&History, &Past), log: &mut Vec<Value>) -> Vec<Offer> {
    let (snapshot, last_asked) = (&item.snapshot, history.steps.iter().rev().find_map(Prompt::of));
    let old = offers::logged(&history.steps);
    if let Some(old) =
        old.clone().filter(|_| last_asked.is_none_or(|it| it.agent_version == snapshot.task.agent_version))
    {
        return old;
    }
    let called: Vec<_> =
        history.steps.iter().filter_map(Turn::of).flat_map(|turn| turn.calls()).map(|it| it.name).collect();
    let mut earlier = past.turns.iter().flat_map(|turn| &turn.entries);
    let has_files = !file::named_in(snapshot.task.spec.input.text()).is_empty()
        || earlier.any(|entry| matches!(entry, PastEntry::Message(message) if !message.files.is_empty()));
    let gate = Gate { catalog: &snapshot.catalog, agent: item.agent(), owner: &snapshot.owner };
    let mut offers = offers::list(&gate, has_files);
    for old in old.into_iter().flatten().filter(|old| called.contains(&old.name)) {
        offers.retain(|new| new.name != old.name || new.route == old.route);
        offers.extend(offers.iter().all(|new| new.name != old.name).then_some(old));
    }
    log.push(offers::log_entry(&offers));
    offers
}

/// A request that the provider refused used nothing that is billed.
fn usage_of(reply: &Reply, model: &Model) -> Option<Spent> {
    let spent = |tokens| wire::spent(model, tokens);
    (!reply.message.is_null()).then(|| reply.tokens.map_or(Spent::default(), spent))
}

/// A step of its own, so that it is on the record and within the budget.
async fn summarise(
    item: &WorkItem,
    model: &Model,
    request: &Request<'_>,
    ((older, mut asked), mut prompt): ((Older, SummaryOf), Prompt),
    secrets: &mut Secrets,
) -> Result<Decision, Fault> {
    const MAX_HALVINGS: u32 = 8;
    let reply = loop {
        let mut conversation = earlier::to_summarise(request.task.id, older.transcript(asked.halvings));
        prompt.digest = conversation.digest();
        match ask(item, model, request, (&mut conversation, &[]), &mut Window::default(), secrets).await {
            Err(fault) if fault.kind == FaultKind::ContextFull && asked.halvings < MAX_HALVINGS => asked.halvings += 1,
            asked => break asked?.0,
        }
    };
    if let Stop::Unfinished(reason) = &reply.stop {
        return Err(errors::unfinished(Some(reason)));
    }
    // A model that will not summarise must not end the conversation.
    let text = Some(formats::of(model.api).text(&reply.message)).filter(|text| !text.is_empty());
    prompt.unlogged_reply = text.as_deref().map(|text| json::cut(text, MAX_UNLOGGED_BYTES).into());
    let prompt = Some(Payload::of(&Prompt { summary_of: Some(asked), window: Window::default(), ..prompt }));
    let thread_summary = Some((older.through_turn, older.bounded(&text.unwrap_or_else(|| older.transcript(2)))));
    Ok(Decision { thread_summary, prompt, usage: usage_of(&reply, model), ..Decision::new(Action::Continue) })
}

/// Many models take only text, and their servers refuse images in words of their own. So a request that is refused is
/// made once more without them, and the model is told that they are not shown.
async fn ask_with_files(
    item: &WorkItem,
    model: &Model,
    request: &Request<'_>,
    (conversation, files): (&mut Conversation<'_>, &[VisibleFile]),
    window: &mut Window,
    secrets: &mut Secrets,
) -> Result<(Reply, Option<Span>), Fault> {
    let before = *window;
    match ask(item, model, request, (conversation, files), window, secrets).await {
        Err(fault) if errors::may_be_about_media(&fault) && conversation.shows_media() => {
            tracing::warn!("the model refused a request with files, so it is sent without them: {fault}");
            *window = before.without_media();
            conversation.results().for_each(|result| result.max_bytes = None);
            Box::pin(ask(item, model, request, (conversation, files), window, secrets)).await
        }
        asked => asked,
    }
}

/// Sends the conversation, shortening it for as long as it does not fit.
async fn ask(
    item: &WorkItem,
    model: &Model,
    request: &Request<'_>,
    (conversation, files): (&mut Conversation<'_>, &[VisibleFile]),
    window: &mut Window,
    secrets: &mut Secrets,
) -> Result<(Reply, Option<Span>), Fault> {
    loop {
        let body = window.fit(model, conversation).ok_or_else(|| {
            Fault::new(
                FaultKind::ContextFull,
                "context_full",
                "the model's context is full, even with every result shortened",
            )
        })?;
        let bytes = body.len();
        let body = exchange::with_files(item, body, files).await?;
        match exchange::post(item, model, request, body, conversation.is_streamed_to_user, secrets).await {
            Ok((reply, first_token)) => {
                // A file's tokens are not in these bytes.
                window.calibrate(model, bytes, reply.tokens.filter(|_| !conversation.shows_media()));
                if reply.stop == Stop::Full {
                    window.overflowed(bytes);
                }
                return Ok((reply, first_token));
            }
            Err(Refused::Stopped(stop)) => {
                return Ok((Reply { message: Value::Null, stop, tokens: None, reasoning_tokens: 0 }, None));
            }
            Err(Refused::TooLong) => window.overflowed(bytes),
            Err(Refused::StaleReasoning(_)) if window.drop_stale_reasoning(conversation) => {}
            Err(Refused::NoReasoning(_)) if window.stop_asking_for_reasoning() => {}
            Err(Refused::Lacks(proof, _)) if model.api == ModelApi::OpenaiChat && chat::supply(proof, conversation) => {
            }
            Err(
                Refused::StaleReasoning(fault)
                | Refused::NoReasoning(fault)
                | Refused::Lacks(_, fault)
                | Refused::Fault(fault),
            ) => {
                return Err(fault);
            }
        }
    }
}
