//! Runs a fixed list of steps. Its place is kept in `state`, and each step's value is appended to `log`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    definition::workflow::{OnError, StepKind, WorkflowStep},
    fault::Failure,
    is_default, json,
    protocol::{
        Action, ChildRequest, Decision, MAX_CALLS_PER_STEP, MAX_CHILDREN_PER_STEP, Observation, Proposal, Request,
        no_arguments,
    },
    rule::Scope,
    task::Status,
};

/// How many calls of a `for_each` run side by side, unless the step says.
const DEFAULT_PARALLEL_CALLS: usize = 10;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
struct Cursor {
    step: usize,
    /// How many of the step's items are done.
    #[serde(skip_serializing_if = "is_default")]
    item: usize,
    /// How many items the last action was for. Their results are the next observations.
    #[serde(skip_serializing_if = "is_default")]
    pending: usize,
}

struct Run<'a> {
    request: &'a Request<'a>,
    cursor: Cursor,
    /// The `steps` variable, with only what the current step reads.
    values: Value,
    new_entries: Vec<Value>,
    tenant: Value,
    user: Value,
}

pub fn decide(steps: &[WorkflowStep], request: &Request) -> Decision {
    let mut run = Run {
        request,
        cursor: Cursor::deserialize(request.state).unwrap_or_default(),
        values: Value::Null,
        new_entries: Vec::new(),
        tenant: (**request.task.tenant).into(),
        user: (**request.task.user).into(),
    };
    let (action, summary) = loop {
        let Some(step) = steps.get(run.cursor.step) else {
            break (run.finish(), None);
        };
        let name = step.id.as_ref().map_or_else(|| (run.cursor.step + 1).to_string(), ToString::to_string);
        match run.advance(step, &name).and_then(|action| action.map(within_limit).transpose()) {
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

fn bad_rule(message: String) -> Failure {
    Failure::new("invalid_rule", message)
}

/// The value of a step or an item that failed under `on_error: continue`.
fn failed(error: Failure) -> Value {
    json!({"error": error})
}

impl WorkflowStep {
    fn goes_on_by_item(&self) -> bool {
        self.for_each.is_some() && self.on_error == Some(OnError::Continue)
    }
}

impl Run<'_> {
    /// An entry is `{id, value}`, or `{id, more}` for the next results of a `for_each`.
    fn entries(&self) -> impl DoubleEndedIterator<Item = (&str, &Value)> {
        let entries = self.request.log.iter().copied().chain(&self.new_entries);
        entries.map(|entry| (entry["id"].as_str().unwrap_or_default(), entry))
    }

    /// The values of some earlier steps, by id.
    fn recall(&self, is_wanted: impl Fn(&str) -> bool) -> Value {
        let mut values = Value::from(Map::new());
        for (id, entry) in self.entries().filter(|(id, _)| is_wanted(id)) {
            match (&entry["more"], &mut values[id]) {
                (Value::Array(more), Value::Array(results)) => results.extend_from_slice(more),
                (more @ Value::Array(_), value) => *value = more.clone(),
                (_, value) => *value = entry["value"].clone(),
            }
        }
        values
    }

    fn note_items(&mut self, name: &str, results: Vec<Value>) {
        self.cursor = Cursor { item: self.cursor.item + results.len(), pending: 0, ..self.cursor };
        self.new_entries.push(json!({"id": name, "more": results}));
    }

    fn leave(&mut self, name: &str, value: Value) {
        self.new_entries.push(json!({"id": name, "value": value}));
        self.cursor = Cursor { step: self.cursor.step + 1, ..Cursor::default() };
    }

    /// A workflow without a `finish` step ends with the value of its last step.
    fn finish(&mut self) -> Action {
        match (std::mem::replace(&mut self.cursor.pending, 1), self.request.observations.first()) {
            (1.., Some(Observation::Feedback { error })) => {
                Action::Fail { reason: error.message.clone(), compensate: false }
            }
            _ => {
                let last = self.entries().next_back().map_or("", |(id, _)| id);
                Action::Finish { output: self.recall(|id| id == last)[last].take() }
            }
        }
    }

    fn scope<'s>(&'s self, item: &'s Value) -> [(&'static str, &'s Value); 5] {
        [
            ("input", self.request.task.input),
            ("tenant", &self.tenant),
            ("user", &self.user),
            ("steps", &self.values),
            ("item", item),
        ]
    }

    /// Gives the step's next action, or moves the cursor on.
    fn advance(&mut self, step: &WorkflowStep, name: &str) -> Result<Option<Action>, Failure> {
        if self.cursor.pending > 0 {
            self.collect(step, name)?;
            return Ok(None);
        }
        let reads = step.steps_read();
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
        let holds =
            |rule: Option<&crate::rule::Rule>, item| rule.map_or(Ok(true), |rule| rule.holds(&self.scope(item)));
        if !holds(guard, &Value::Null)? {
            return Ok(None);
        }
        let Some(list) = &step.for_each else { return Ok(Some(vec![Value::Null])) };
        let Value::Array(items) = list.0.render(&self.scope(&Value::Null))? else {
            return Err("`for_each` did not give a list".into());
        };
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
            step.with.as_ref().map_or(Ok(no_arguments()), |with| with.render(scope))
        }
        StepKind::Set(value)
        | StepKind::Sleep(value)
        | StepKind::WaitSignal(value)
        | StepKind::AskUser(value)
        | StepKind::Finish(value) => value.render(scope),
    }
}

/// A waiting step is written as its action's main field, or as an object with all the action's fields.
fn waiting(step: &WorkflowStep, kind: StepKind, written: Value) -> Action {
    let (action, main_field) = match kind {
        StepKind::Sleep(_) => ("sleep", "duration"),
        StepKind::WaitSignal(_) => ("wait_signal", "name"),
        _ => ("ask_user", "question"),
    };
    let mut fields = json!({"timeout": step.timeout, "schema": step.schema});
    match written {
        Value::Object(stated) => stated.into_iter().for_each(|(key, value)| fields[key] = value),
        main => fields[main_field] = main,
    }
    fields["type"] = action.into();
    Action::from_value(&fields)
}

/// What is wrong with a waiting step that has no rule in it, and so would fail every time.
pub(crate) fn check_literal_wait(step: &WorkflowStep, kind: StepKind) -> Result<(), String> {
    let (StepKind::Sleep(written) | StepKind::WaitSignal(written) | StepKind::AskUser(written)) = kind else {
        return Ok(());
    };
    match written
        .rules()
        .is_empty()
        .then(|| written.render(&[]))
        .transpose()?
        .map(|written| waiting(step, kind, written))
    {
        Some(Action::Invalid { error }) => Err(error.message),
        _ => Ok(()),
    }
}

/// Whether a task that stands at `state` in the old steps would go on from the same place in the new ones: the steps
/// that it has run, and the one that it is in, must still be the first and in the same order.
pub(crate) fn check_upgrade(old: &[WorkflowStep], new: &[WorkflowStep], state: &Value) -> Result<(), String> {
    let cursor = Cursor::deserialize(state).unwrap_or_default();
    let is_inside = cursor.item + cursor.pending > 0;
    let identity = |step: &WorkflowStep, index| match &step.id {
        Some(id) => {
            // The items that are done are known by their count alone.
            let items = (index == cursor.step && step.for_each.is_some()).then_some((&step.for_each, &step.condition));
            json::encode(&(id, &step.call, &step.agent, step.kind().map(<&str>::from).ok(), items))
        }
        None => json::encode(step),
    };
    let has_changed = |index: &usize| {
        old.get(*index).map(|step| identity(step, *index)) != new.get(*index).map(|step| identity(step, *index))
    };
    match (0..cursor.step + usize::from(is_inside)).find(has_changed) {
        Some(index) => Err(format!("it has reached step {}, which is another in the current version", index + 1)),
        None => Ok(()),
    }
}

fn value_of(observation: &Observation) -> Result<Value, Failure> {
    match observation {
        Observation::Call(call) => call.error.clone().map_or(Ok(call.result.clone()), Err),
        Observation::Child(child) if child.status == Status::Succeeded => Ok(child.output.clone()),
        Observation::Child(child) => {
            let cause = child.reason.as_ref().map_or("", |reason| &reason.message);
            Err(Failure::new("child_failed", format!("the child {} ended as {}: {cause}", child.task_id, child.status)))
        }
        Observation::Signal { name, timed_out: true, .. } => {
            Err(Failure::new("timeout", format!("no signal `{name}` came in time")))
        }
        Observation::Signal { payload: value, .. } | Observation::Answer { answer: value } => Ok(value.clone()),
        Observation::Feedback { error } => Err(error.clone()),
        Observation::Plan { .. } | Observation::Compensation { .. } => Ok(Value::Null),
    }
}
