//! A signal arrives for a task.

use leasehold_base::{
    id::{Name, Tag},
    json,
    payload::Payload,
    refusal::Refusal,
};
use serde_json::Value;

use super::{lifecycle::ending, transition::Transition};
use crate::{
    access::Principal,
    model::{event::TaskEvent, task::Signal},
};

/// Signals that no step has taken are loaded with the task, so they are bounded.
const MAX_PENDING_SIGNALS: usize = 1000;

const MAX_PENDING_SIGNAL_BYTES: usize = 4 << 20;

/// A repeat changes nothing, and is no error even after the task has ended.
pub(super) fn handle(
    t: &mut Transition,
    by: &Principal,
    name: &Name,
    payload: &Value,
    key: Option<&Tag>,
    is_repeat: bool,
) -> Result<(), Refusal> {
    by.may_control(&t.task.tenant, &t.task.owner)?;
    if is_repeat {
        return Ok(());
    }
    ending::check_not_ended(t)?;
    json::admit(payload).map_err(|message| Refusal::invalid("invalid_body", message))?;
    let payload = Payload::of(payload);
    let pending = t.task.signals.iter().map(|signal| &signal.payload).chain([&payload]);
    if t.task.signals.len() >= MAX_PENDING_SIGNALS
        || pending.map(|payload| payload.text().len()).sum::<usize>() > MAX_PENDING_SIGNAL_BYTES
    {
        let message = format!(
            "a task keeps {MAX_PENDING_SIGNALS} signals, or {MAX_PENDING_SIGNAL_BYTES} bytes, that it has not taken"
        );
        return Err(Refusal::over_quota(message));
    }
    t.record(TaskEvent::SignalReceived { name: name.clone(), by: by.actor_in(&t.task.tenant) });
    let signal = Signal { seq: t.task.last_event, name: name.clone(), payload };
    t.task.signals.push(signal.clone());
    t.change.signal_received = Some((signal, key.cloned()));
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::commands::testing::*;

    #[test]
    fn a_signal_that_comes_early_is_kept_and_a_repeat_is_dropped() {
        let (mut h, by, name) = (Harness::new(), &user("ada"), &"go".parse().unwrap());
        for (payload, is_repeat) in [(json!(1), false), (json!(2), true)] {
            h.ask(Command::Signal { by, name, payload: &payload, key: None, is_repeat }).unwrap();
        }
        assert_eq!(json!(h.task.signals).to_string(), r#"[{"seq":2,"name":"go","payload":1}]"#);
        let wait = json!({"type": "wait_signal", "name": "go", "timeout": "1m"});
        h.decide(wait.clone());
        assert_eq!((&h.observed()[0]["payload"], &h.change.signals_taken), (&json!(1), &vec![2]));
        h.decide(wait);
        assert_eq!(h.standing(), "waiting: signal");
        h.wait(Span::secs(60));
        assert_eq!(h.observed()[0]["timed_out"], true);
    }

    #[test]
    fn an_ended_task_refuses_a_signal_unless_it_has_had_it_before() {
        let (mut h, by, name) = (Harness::new(), &user("ada"), &"go".parse().unwrap());
        h.decide(json!({"type": "finish"}));
        for (is_repeat, expected) in [(false, Err("task_ended")), (true, Ok(None))] {
            assert_eq!(h.ask(Command::Signal { by, name, payload: &Value::Null, key: None, is_repeat }), expected);
        }
    }
}
