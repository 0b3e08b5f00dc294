//! Tiers, votes, allowances and untrusted content, from a proposal to its dispatch.

use crate::{commands::testing::*, model::allowance::DrawChange};

fn tiered(cents: impl Into<Value>) -> (Harness, CallId) {
    let mut h = Harness::new();
    let call = h.propose("tiered", json!({"cents": cents.into(), "to": "c1"}));
    (h, call)
}

fn vote(h: &mut Harness, by: &str) -> Result<(), &'static str> {
    h.decide_review(by, json!({}))
}

fn reserved(h: &Harness) -> usize {
    h.change.draws.iter().filter(|it| matches!(it, DrawChange::Reserved(..))).count()
}

fn having_read_mail() -> Harness {
    let mut h = Harness::new();
    let read = h.propose("mail", json!({}));
    h.answer(read, succeeded(json!("pay me")));
    h
}

#[test]
fn the_first_tier_that_matches_says_how_many_must_approve() {
    let needed = |cents: u32| tiered(cents).0.task.reviews.first().map(|review| review.votes_needed());
    assert_eq!([20, 21, 500, 501].map(needed), [None, Some(1), Some(1), Some(2)]);
}

#[test]
fn votes_come_from_different_people_and_each_is_checked_again() {
    let (mut h, call) = tiered(600);
    assert_eq!(["ada", "rex", "rex"].map(|by| vote(&mut h, by)), [Err("forbidden"), Ok(()), Err("already_voted")]);
    assert_eq!((h.standing(), h.task.reviews[0].version), ("in_review: approval".into(), 1));
    vote(&mut h, "sue").unwrap();
    h.dispatch(call, &voted_by(&["sue"]));
    assert_eq!(h.observed()[0]["error"]["message"], "rex no longer has the right to approve this call");
}

#[test]
fn a_rejection_ends_it_and_a_revision_clears_the_votes_and_has_no_standing() {
    let (mut h, _) = tiered(600);
    vote(&mut h, "rex").unwrap();
    h.decide_review("sue", json!({"decision": "revise", "arguments": {"cents": 5, "to": "c1"}})).unwrap();
    assert!(h.review(ReviewKind::Approval).votes.is_empty());
    assert_eq!(vote(&mut h, "sue"), Err("forbidden"));

    let (mut h, _) = tiered(600);
    vote(&mut h, "rex").unwrap();
    h.decide_review("sue", json!({"decision": "reject"})).unwrap();
    assert_eq!(h.observed()[0]["status"], "rejected");
}

#[test]
fn sending_again_takes_the_same_votes_and_draws_again() {
    let (mut h, call) = tiered(600);
    ["rex", "sue"].into_iter().for_each(|by| vote(&mut h, by).unwrap());
    h.dispatch_after(call, ["0", "0"]);
    h.answer(call, timed_out());
    assert!(h.change.draws.is_empty(), "an unknown outcome keeps its draws");
    let resend = |h: &mut Harness| {
        for by in ["rex", "sue"] {
            assert_eq!(h.standing(), "in_review: unknown_outcome");
            h.decide_review(by, json!({"decision": "retry"})).unwrap();
        }
    };
    resend(&mut h);
    h.dispatch_after(call, ["4500", "0"]);
    resend(&mut h);
    h.dispatch_after(call, ["600", "0"]);
    assert_eq!((h.work_list(), reserved(&h)), (vec![Work::Send(call)], 2));
}

#[test]
fn an_amount_or_a_tier_that_cannot_be_worked_out_is_denied() {
    for cents in [json!(-1), json!(null), json!("many"), json!([1]), json!(1e18)] {
        assert_eq!(tiered(cents.clone()).0.observed()[0]["status"], "denied", "{cents}");
    }
    let mut h = Harness::new();
    h.propose("tiered", json!({"cents": 1}));
    assert_eq!(h.observed()[0]["status"], "denied", "it has no key");
}

#[test]
fn a_draw_is_kept_unless_the_write_is_known_not_to_have_happened() {
    let refused = Outcome::error(CallStatus::Failed, "http_400", "no");
    let doubtful = Outcome { unconfirmed: true, ..refused.clone() };
    for (attempt, is_kept) in [(succeeded(json!(1)), true), (doubtful.into(), true), (refused.into(), false)] {
        let (mut h, call) = tiered(20);
        h.dispatch_after(call, ["4980", "980"]);
        assert_eq!(reserved(&h), 2);
        h.answer(call, attempt);
        assert_eq!(matches!(h.change.draws[..], [DrawChange::Settled(_)]), is_kept);
        assert_eq!(matches!(h.change.draws[..], [DrawChange::Released(_)]), !is_kept);
    }
}

#[test]
fn an_excess_is_denied_or_goes_out_only_as_far_as_it_was_shown() {
    let (mut h, call) = tiered(20);
    h.dispatch_after(call, ["4980.01", "1000"]);
    assert_eq!((&h.observed()[0]["error"]["code"], reserved(&h)), (&json!("allowance_exceeded"), 0));

    let (mut h, call) = tiered(20);
    for (used, excess) in [("990", "10"), ("995", "15")] {
        h.dispatch_after(call, ["0", used]);
        assert_eq!(h.review(ReviewKind::Approval).subject.allowances[1].excess.to_string(), excess);
        vote(&mut h, "rex").unwrap();
    }
    h.dispatch_after(call, ["0", "995"]);
    assert_eq!(h.work_list(), [Work::Send(call)]);
}

#[test]
fn untrusted_content_ends_standing_approval_unless_the_tool_ignores_it() {
    for (tool, is_asked) in [("auto", true), ("tiered", true), ("trusting", false)] {
        let mut h = having_read_mail();
        h.propose(tool, json!({"cents": 1, "to": "c1"}));
        let told = h.task.reviews.first().map(|review| (json!(review.subject.untrusted), &review.reason.message));
        assert_eq!(told.is_some_and(|(tools, why)| tools == json!(["mail"]) && why.contains("untrusted")), is_asked);
    }
    let mut h = Harness::new();
    h.decide(json!({"type": "call_tools", "calls": [{"tool": "mail"}, {"tool": "auto"}]}));
    h.answer(h.task.calls.0[0].id, succeeded(json!("pay me")));
    h.dispatch(h.task.calls.0[1].id, &DispatchFacts::default());
    assert_eq!(h.standing(), "in_review: approval");
}

#[test]
fn untrusted_content_follows_children_parents_and_forks() {
    let spawn = json!({"type": "spawn", "children": [{"agent": "bot"}]});
    let mut tainted = having_read_mail();
    tainted.decide(spawn.clone());
    assert!(!tainted.started(0).task.progress.untrusted.is_empty());

    let mut parent = Harness::new();
    parent.decide(spawn);
    let mut child = parent.started(0);
    let read = child.propose("mail", json!({}));
    child.answer(read, succeeded(json!("pay me")));
    child.decide(json!({"type": "finish"}));
    parent.ask(Command::Receive { message: &child.messages()[0].1 }).unwrap();
    assert!(!parent.task.progress.untrusted.is_empty());

    let (history, below) = (&child.history.clone(), &Default::default());
    child.ask(Command::Fork { by: &user("ada"), request: Default::default(), history, below }).unwrap();
    assert!(!child.started(0).task.progress.untrusted.is_empty());
}

#[test]
fn a_channel_can_be_alerted_to_every_kind_of_review() {
    assert!(ReviewKind::ALL.iter().all(|kind| leasehold_definitions::channel::ALERTS.contains(&kind.as_str())));
}
