//! Runs a fixed list of steps. Its place is kept in `state`, and each step's value is appended to `log`.

use std::borrow::Cow;

use leasehold_base::{
    effort,
    fault::Failure,
    json::{self, empty_object},
    payload::LazyValue,
};
use leasehold_definitions::{
    rule::{
        Rule,
        scope::{Scope, Variable},
    },
    workflow::{OnError, StepKind, StepWait, WorkflowStep},
};
use serde_json::{Map, Value, json};

use crate::model::{
    protocol::{
        Action, ChildRequest, Decision, MAX_CALLS_PER_STEP, MAX_CHILDREN_PER_STEP, MAX_LOG_BYTES, Observation,
        Proposal, Request,
    },
    status::Status,
    workflow_cursor::Cursor,
};

/// How many calls of a `for_each` run side by side, unless the step says.
const DEFAULT_PARALLEL_CALLS: usize = 10;

/// What children's outputs leave of the log for the steps after them.
const LOG_RESERVE_BYTES: usize = 1 << 20;

struct Run<'a> {
    request: &'a Request<'a>,
    cursor: Cursor,
    /// The `steps` variable, with only what the current step reads.
    values: Value,
    new_entries: Vec<Value>,
    input: LazyValue,
    tenant: Value,
    user: Value,
}

pub fn decide(steps: &[WorkflowStep], request: &Request) -> Decision {
    let mut run = Run {
        request,
        cursor: request.state.read().unwrap_or_default(),
        values: Value::Null,
        new_entries: Vec::new(),
        input: request.task.input.lazy(),
        tenant: (**request.task.tenant).into(),
        user: (**request.task.user).into(),
    };
    let (action, summary) = loop {
        let Some(step) = steps.get(run.cursor.step) else {
            break (run.finish(), None);
        };
        let name = step.id.as_ref().map_or_else(|| (run.cursor.step + 1).to_string(), ToString::to_string);
        match effort::as_one_step(|| run.advance_through(step, &name))
            .and_then(|action| action.map(within_limit).transpose())
        {
            Ok(Some(action)) => {
                // A last `set` leaves nothing to come back for.
                let action = if run.cursor.step == steps.len() { run.finish() } else { action };
                break (action, step.id.is_some().then_some(name));
            }
            Ok(None) => {}
            Err(error) if step.on_error == Some(OnError::Continue) => run.leave(&name, failed(error)),
            Err(error) => {
                let reason = format!("step {name}: {}", error.message);
                break (Action::Fail { reason, compensate: step.on_error == Some(OnError::Compensate) }, None);
            }
        }
    };
    Decision {
        state: Some(json::to_value(&run.cursor)),
        log_append: Some(run.new_entries),
        summary,
        ..Decision::new(action)
    }
}

/// Checked here too, so that the step's `on_error` applies.
fn within_limit(action: Action) -> Result<Action, Failure> {
    action.check_size().map(|()| action).map_err(|message| Failure::new("too_large", message))
}

/// It takes the value over, where `json!` would copy it.
fn entry(id: &str, key: &str, value: Value) -> Value {
    [("id", id.into()), (key, value)].into_iter().collect()
}

fn bad_rule(message: String) -> Failure {
    Failure::new("invalid_rule", message)
}

/// The value of a step or an item that failed under `on_error: continue`.
fn failed(error: Failure) -> Value {
    json!({"error": error})
}

impl Run<'_> {
    /// An entry is `{id, value}`, or `{id, more}` for the next results of a `for_each`.
    fn entries(
        &self,
        is_wanted: impl Fn(&str) -> bool + Copy,
    ) -> impl DoubleEndedIterator<Item = (&str, Cow<'_, Value>)> {
        // The id comes first, so the entries that no rule reads need not be parsed.
        let stored = self.request.log.iter().filter_map(move |entry| {
            let id = entry.text().split('"').nth(3).unwrap_or_default();
            is_wanted(id).then(|| (id, Cow::Owned(entry.parse())))
        });
        let new = self.new_entries.iter().map(|entry| (entry["id"].as_str().unwrap_or_default(), Cow::Borrowed(entry)));
        stored.chain(new.filter(move |(id, _)| is_wanted(id)))
    }

    /// The values of some earlier steps, by id.
    fn recall(&self, is_wanted: impl Fn(&str) -> bool) -> Value {
        let mut values = Value::from(Map::new());
        for (id, entry) in self.entries(&is_wanted) {
            let mut entry = entry.into_owned();
            match (entry["more"].take(), &mut values[id]) {
                (Value::Array(more), Value::Array(results)) => results.extend(more),
                (more @ Value::Array(_), value) => *value = more,
                (_, value) => *value = entry["value"].take(),
            }
        }
        values
    }

    fn note_items(&mut self, name: &str, results: Vec<Value>) {
        self.cursor = Cursor { item: self.cursor.item + results.len(), pending: 0, ..self.cursor };
        self.new_entries.push(entry(name, "more", results.into()));
    }

    fn leave(&mut self, name: &str, value: Value) {
        self.new_entries.push(entry(name, "value", value));
        self.cursor = Cursor { step: self.cursor.step + 1, ..Cursor::default() };
    }

    /// A workflow without a `finish` step ends with the value of its last step.
    fn finish(&mut self) -> Action {
        match (std::mem::replace(&mut self.cursor.pending, 1), self.request.observations.first()) {
            (1.., Some(Observation::Feedback { error })) => {
                Action::Fail { reason: error.message.clone(), compensate: false }
            }
            _ => {
                let last = self.entries(|_| true).next_back().map_or("", |(id, _)| id);
                Action::Finish { output: self.recall(|id| id == last)[last].take() }
            }
        }
    }

    fn scope<'s>(&'s self, item: &'s Value) -> [(&'static str, Variable<'s>); 5] {
        [
            ("input", (&self.input).into()),
            ("tenant", (&self.tenant).into()),
            ("user", (&self.user).into()),
            ("steps", (&self.values).into()),
            ("item", item.into()),
        ]
    }

    /// Gives the step's next action, or nothing once the step is over.
    fn advance_through(&mut self, step: &WorkflowStep, name: &str) -> Result<Option<Action>, Failure> {
        let position = self.cursor.step;
        loop {
            match self.advance(step, name)? {
                None if self.cursor.step == position => {}
                action => return Ok(action),
            }
        }
    }

    /// Gives the step's next action, or moves the cursor on.
    fn advance(&mut self, step: &WorkflowStep, name: &str) -> Result<Option<Action>, Failure> {
        if self.cursor.pending > 0 {
            self.collect(step, name)?;
            return Ok(None);
        }
        let reads = step.steps_read();
        self.values = Value::Null;
        self.values = self.recall(|id| reads.iter().any(|read| read.is_none_or(|only| only == id)));
        let Some(items) = self.items(step).map_err(bad_rule)? else {
            self.leave(name, Value::Null);
            return Ok(None);
        };
        let rest = items.get(self.cursor.item..).unwrap_or_default();
        if rest.is_empty() {
            self.new_entries.push(json!({"id": name, "more": []}));
            self.cursor = Cursor { step: self.cursor.step + 1, ..Cursor::default() };
            return Ok(None);
        }
        let kind = step.kind().map_err(bad_rule)?;
        let max_parallel = step.max_parallel.map(usize::from);
        let batch = match kind {
            StepKind::Set(_) => rest.len(),
            StepKind::Call(_) => max_parallel.unwrap_or(DEFAULT_PARALLEL_CALLS).min(MAX_CALLS_PER_STEP),
            StepKind::Agent(_) => MAX_CHILDREN_PER_STEP,
            _ => 1,
        };
        let rendered = rest.iter().take(batch).map(|item| render(step, kind, &self.scope(item)));
        let mut rendered: Vec<_> = rendered.map(|item| item.map_err(bad_rule)).collect();
        if let Some(bad) = rendered.iter().position(Result::is_err).filter(|_| step.goes_on_by_item()) {
            match (kind, &rendered[0]) {
                (StepKind::Set(_), _) => {
                    rendered = rendered.into_iter().map(|item| Ok(item.unwrap_or_else(failed))).collect()
                }
                (_, Err(error)) => {
                    self.note_items(name, vec![failed(error.clone())]);
                    return Ok(None);
                }
                _ => rendered.truncate(bad),
            }
        }
        let mut rendered = rendered.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.cursor.pending = rendered.len();
        Ok(Some(match kind {
            StepKind::Set(_) => {
                self.leave(name, if step.for_each.is_some() { rendered.into() } else { rendered.remove(0) });
                Action::Continue
            }
            StepKind::Call(tool) => {
                Action::CallTools { calls: rendered.into_iter().map(|with| Proposal::new(tool, with)).collect() }
            }
            StepKind::Agent(agent) => {
                let children = rendered.into_iter().map(|input| ChildRequest { agent: agent.to_string(), input });
                Action::Spawn { children: children.collect(), max_parallel }
            }
            StepKind::Finish(_) => Action::Finish { output: rendered.remove(0) },
            StepKind::Sleep(_) | StepKind::WaitSignal(_) | StepKind::AskUser(_) => {
                waiting(step, kind, rendered.remove(0))
            }
        }))
    }

    /// What the step runs for: one null without `for_each`, and nothing if its `if` says no.
    /// An `if` that reads `item` picks among the items instead.
    fn items(&self, step: &WorkflowStep) -> Result<Option<Vec<Value>>, String> {
        let (filter, guard) = match &step.condition {
            Some(rule) if rule.uses("item") => (Some(rule), None),
            other => (None, other.as_ref()),
        };
        let holds = |rule: Option<&Rule>, item| rule.map_or(Ok(true), |rule| rule.holds(&self.scope(item)));
        if !holds(guard, &Value::Null)? {
            return Ok(None);
        }
        let Some(list) = &step.for_each else { return Ok(Some(vec![Value::Null])) };
        let Value::Array(items) = list.0.render(&self.scope(&Value::Null))? else {
            return Err("`for_each` did not give a list".into());
        };
        filter.map_or(Ok(()), |rule| rule.check_repeated(&self.scope(&Value::Null), items.len()))?;
        let picked =
            items.iter().filter_map(|item| holds(filter, item).map(|keep| keep.then(|| item.clone())).transpose());
        picked.collect::<Result<_, _>>().map(Some)
    }

    /// Takes in what the last action brought.
    fn collect(&mut self, step: &WorkflowStep, name: &str) -> Result<(), Failure> {
        let observations = &self.request.observations;
        if let Some(Observation::Feedback { error }) = observations.first() {
            if !step.goes_on_by_item() {
                return Err(error.clone());
            }
            self.note_items(name, vec![failed(error.clone()); self.cursor.pending]);
            return Ok(());
        }
        let logged: usize = self.request.log.iter().map(|entry| entry.text().len()).sum();
        let share = MAX_LOG_BYTES.saturating_sub(logged + LOG_RESERVE_BYTES) / self.cursor.pending;
        let value_of = |observation| value_of(observation, share);
        let results =
            (0..self.cursor.pending).map(|index| match observations.get(index).map_or(Ok(Value::Null), value_of) {
                Err(error) if step.on_error == Some(OnError::Continue) => Ok(failed(error)),
                result => result,
            });
        let mut results = results.collect::<Result<Vec<_>, _>>()?;
        if step.for_each.is_some() {
            self.note_items(name, results);
        } else {
            self.leave(name, results.remove(0));
        }
        Ok(())
    }
}

fn render(step: &WorkflowStep, kind: StepKind, scope: &Scope) -> Result<Value, String> {
    match kind {
        StepKind::Call(_) | StepKind::Agent(_) => {
            step.with.as_ref().map_or(Ok(empty_object()), |with| with.render(scope))
        }
        StepKind::Set(value)
        | StepKind::Sleep(value)
        | StepKind::WaitSignal(value)
        | StepKind::AskUser(value)
        | StepKind::Finish(value) => value.render(scope),
    }
}

/// A child's output is cut to `share` bytes.
fn value_of(observation: &Observation, share: usize) -> Result<Value, Failure> {
    match observation {
        // So that a shadow goes on to show its later writes too.
        Observation::Call(call) if call.is_shadowed() => Ok(Value::Null),
        Observation::Call(call) => call.error.clone().map_or(Ok(call.result.parse()), Err),
        Observation::Child(child) if child.status == Status::Succeeded => Ok(child.output.cut(share).parse()),
        Observation::Child(child) => {
            let cause = child.reason.as_ref().map_or("", |reason| &reason.message);
            Err(Failure::new("child_failed", format!("the child {} ended as {}: {cause}", child.task_id, child.status)))
        }
        Observation::Signal { name, timed_out: true, .. } => {
            Err(Failure::new("timeout", format!("no signal `{name}` came in time")))
        }
        Observation::Signal { payload: value, .. } | Observation::Answer { answer: value } => Ok(value.parse()),
        Observation::Feedback { error } => Err(error.clone()),
        Observation::Plan { .. } | Observation::Compensation { .. } | Observation::Message { .. } => Ok(Value::Null),
    }
}

fn waiting(step: &WorkflowStep, kind: StepKind, written: Value) -> Action {
    match step.wait(kind, written) {
        Ok(StepWait::Sleep { duration, until }) => Action::Sleep { duration, until },
        Ok(StepWait::WaitSignal { name, timeout }) => Action::WaitSignal { name, timeout },
        Ok(StepWait::AskUser { question, schema }) => Action::AskUser { question, schema },
        Err(message) => Action::invalid("invalid_action", message),
    }
}
