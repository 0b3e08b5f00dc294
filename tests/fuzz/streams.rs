//! A model's streamed reply, in each format.

use std::collections::HashSet;

use leasehold_definitions::model::ModelApi;
use leasehold_models::{
    formats, markup,
    turn::Turn,
    wire::{Reply, Stop, Streamed},
};

use super::mutation::cases;
use crate::support::{provider::Api, *};

fn sound_stream(api: Api) -> (ModelApi, Vec<Value>) {
    let call = |id: &str| (id.to_owned(), "refund".to_owned(), json!({"order": "哪一个", "cents": 12}).to_string());
    let request = json!({"messages": [], "stream_options": {"include_usage": true}});
    let (_, events) = api.reply(&request, "On it: <b>二</b> `refunds`.", &[call("a"), call("b")], 0);
    (serde_json::from_value(api.name().into()).unwrap(), events)
}

/// As the worker reads it.
fn read(api: ModelApi, events: &[Value]) -> Option<Reply> {
    let (wire, mut reply) = (formats::of(api), Value::Null);
    for event in events {
        let streamed = wire.absorb(&mut reply, event);
        wire.tokens(&reply["usage"]).map(|tokens| tokens.input());
        markup::speakable(&wire.text(wire.message_so_far(&reply)));
        match streamed {
            Streamed::Progress | Streamed::Ping => {}
            Streamed::Done => break,
            Streamed::Error => return None,
        }
    }
    wire.read(reply)
}

#[test]
fn a_stream_that_ends_early_is_no_reply_or_has_all_its_calls() {
    for (api, events) in Api::ALL.map(sound_stream) {
        let whole = read(api, &events).unwrap().message;
        let early = (0..events.len()).filter_map(|length| read(api, &events[..length]));
        early.filter(|reply| reply.stop == Stop::Complete).for_each(|reply| assert_eq!(reply.message, whole));
    }
}

#[test]
fn whatever_is_streamed_gives_no_reply_or_one_that_every_provider_can_be_sent() {
    let (streams, mut replies) = (Api::ALL.map(sound_stream), 0);
    for mut case in cases(600) {
        let (api, sound) = case.pick(&streams);
        let Value::Array(events) = case.json(&sound.into()) else { continue };
        let Some(reply) = read(api, &events) else { continue };
        let turn = Turn::mend(api, reply.message, false, 1, &HashSet::new());
        markup::has_call(&turn.text(), ["refund"].into_iter());
        let ids: Vec<_> = turn.calls().into_iter().map(|call| call.id).collect();
        assert!(
            ids.iter().all(|id| !id.is_empty()) && ids.iter().collect::<HashSet<_>>().len() == ids.len(),
            "{ids:?}"
        );
        for (other, _) in &streams {
            assert_eq!(Turn::plain(*other, turn.in_format(*other)).calls().len(), ids.len());
        }
        replies += 1;
    }
    assert!(replies > 100, "only {replies} were read");
}
