//! Workers are killed, frozen and stopped. No task is lost, and a worker without its lease commits nothing.

use std::time::Duration;

use leasehold_base::time::Time;
use leasehold_engine::{
    commands::{Command, LeaseAction},
    model::{
        history::History,
        protocol::{Action, Decision},
    },
};
use leasehold_store::{Checkpointed, Lease};
use rustix::process::Signal;

use crate::support::*;

const EXPIRE_LEASES: &str = "UPDATE tasks SET lease_expires_at = now() WHERE status = 'running'";

async fn finish(lease: &mut Lease, output: &str) -> Checkpointed {
    let decision = Decision::new(Action::Finish { output: output.into() });
    lease
        .checkpoint(LeaseAction::Keep, Command::Decided { step: 1, decision: &decision, history: &History::default() })
        .await
        .unwrap()
}

fn steps(count: usize) -> Value {
    json!({"agent": "script", "input": {"script": vec![json!({"type": "continue"}); count]}})
}

#[tokio::test]
async fn an_evicted_worker_cannot_checkpoint() {
    let rig = Rig::new(BASICS).await;
    let id = rig.ada.script([]).await;
    let mut old = rig.claim(1).await.remove(0);
    rig.sql(EXPIRE_LEASES).await;
    assert_eq!(rig.store.reap_leases().await.unwrap(), 1);
    // Running again, so that only the epoch can refuse the write.
    let mut new = rig.claim(1).await.remove(0);
    eventually!(rig.count("outbox WHERE due_at IS NOT NULL").await <= 1);
    let before = rig.dump().await;

    assert_eq!(finish(&mut old, "old").await, Checkpointed::LeaseLost);
    assert_eq!(rig.dump().await, before);
    assert_eq!(finish(&mut new, "new").await, Checkpointed::Saved);
    assert_eq!(rig.ada.output(&id).await, "new");
    rig.check().await;
}

#[tokio::test]
async fn a_checkpoint_and_its_outbox_rows_commit_together_or_not_at_all() {
    let rig = Rig::new(BASICS).await;
    let id = rig.ada.script([]).await;
    let mut lease = rig.claim(1).await.remove(0);
    eventually!(rig.count("outbox").await == 0);
    let (before, decision) = (rig.dump().await, Decision::new(Action::Finish { output: "done".into() }));

    for table in ["outbox", "events", "steps"] {
        rig.sql(&format!("ALTER TABLE {table} ADD CONSTRAINT broken CHECK (false) NOT VALID")).await;
        assert!(
            lease
                .checkpoint(
                    LeaseAction::Keep,
                    Command::Decided { step: 1, decision: &decision, history: &History::default() }
                )
                .await
                .is_err()
        );
        rig.sql(&format!("ALTER TABLE {table} DROP CONSTRAINT broken")).await;
        assert_eq!(rig.dump().await, before);
    }
    assert_eq!(finish(&mut lease, "done").await, Checkpointed::Saved);
    assert_eq!(
        (rig.ada.output(&id).await, rig.count("outbox WHERE body LIKE '%task.succeeded%'").await),
        (json!("done"), 1)
    );
}

#[tokio::test]
async fn when_the_reaper_races_a_completion_one_side_wins() {
    let rig = Rig::new(BASICS).await;
    let mut wins = [0, 0];
    for round in 0..50 {
        let id = rig.ada.script([]).await;
        let mut lease = rig.claim(1).await.remove(0);
        rig.sql(EXPIRE_LEASES).await;
        // Sweeps the head start from one side to the other. In the first and last round it is decisive.
        let lead = |rounds: u64| {
            tokio::time::sleep(Duration::from_micros(if rounds == 25 { 1_000_000 } else { rounds * 200 }))
        };
        let worker = async { (lead(25_u64.saturating_sub(round)).await, finish(&mut lease, "first").await).1 };
        let reaper = async { (lead(round.saturating_sub(24)).await, rig.store.reap_leases().await.unwrap()).1 };
        let (saved, reaped) = tokio::join!(worker, reaper);

        assert_eq!(usize::from(saved == Checkpointed::Saved) + reaped, 1, "round {round}");
        wins[reaped] += 1;
        if reaped == 1 {
            assert_eq!(finish(&mut rig.claim(1).await[0], "second").await, Checkpointed::Saved);
        }
        assert_eq!(rig.ada.output(&id).await, ["first", "second"][reaped]);
    }
    assert!(wins[0] > 0 && wins[1] > 0, "{wins:?}");
    assert_eq!(rig.store.reap_leases().await.unwrap(), 0);
    rig.check().await;
}

#[tokio::test]
async fn killed_and_frozen_workers_lose_no_task_and_redo_no_committed_step() {
    for (slice, signal) in [("10s", Signal::KILL), ("0s", Signal::KILL), ("10s", Signal::STOP), ("0s", Signal::STOP)] {
        let rig = Rig::new(BASICS).await;
        let flags = format!("--lease 2s --slice {slice} --name same");
        let (gate, victim, _reapers) = (
            rig.world.hold("script", |seen| seen.json["step"] == 3),
            rig.worker(&flags).await,
            [rig.reaper().await, rig.reaper().await],
        );
        let script = [call("read", json!({})), json!({"type": "continue"}), json!({"type": "continue"})];
        let ids = rig.ada.submit_many(10, json!({"agent": "script", "input": {"script": script}})).await;
        rig.world.until_count("script", 30).await;

        victim.signal(signal).await;
        gate.open();
        let _heir = rig.worker(&flags).await;
        rig.all_ended().await;
        if signal == Signal::STOP {
            // It wakes up with the planner's replies in its sockets.
            victim.signal(Signal::CONT).await;
            eventually!(victim.log().matches("stopped working on a task").count() == ids.len());
        }
        for id in &ids {
            let asked: Vec<_> = rig
                .world
                .seen("script")
                .iter()
                .filter(|seen| seen.task() == id)
                .map(|seen| seen.json["step"].clone())
                .collect();
            assert_eq!(asked, [1, 2, 3, 3, 4], "only the step in flight is asked for again");
            assert_eq!(
                (rig.ada.output(id).await[0]["status"].take(), rig.ada.count_events(id, "lease.lost").await),
                (json!("succeeded"), 1)
            );
        }
        assert_eq!(rig.world.count("read"), 10);
        assert_eq!(rig.ada.count_events(&ids[0], "task.claimed").await, if slice == "0s" { 5 } else { 2 });
        rig.check().await;
    }
}

#[tokio::test]
async fn a_worker_that_reclaims_its_own_task_stores_only_the_new_attempt() {
    let rig = Rig::new(BASICS).await;
    let (proxy, gates) = (Proxy::before(&rig.database_url).await, [Gate::default(), Gate::default()]);
    let held = gates.clone();
    rig.world.on("script", move |seen| {
        let gate = held[seen.earlier].clone();
        async move { (gate.pass().await, Reply::ok(json!({"action": {"type": "finish", "output": seen.earlier}}))).1 }
    });
    let _fleet =
        (rig.launch("worker --lease 2s --concurrency 2").database(&proxy.url).start().await, rig.reaper().await);
    let id = rig.ada.script([]).await;
    rig.world.until_count("script", 1).await;

    proxy.stall();
    eventually!(rig.ada.count_events(&id, "lease.lost").await == 1);
    proxy.mend();
    rig.world.until_count("script", 2).await;
    gates[0].open();
    assert_eq!(rig.ada.get(&format!("/v1/tasks/{id}?wait=500ms")).await["status"], "running");
    gates[1].open();
    assert_eq!(rig.ada.output(&id).await, 1);
    rig.check().await;
}

#[tokio::test]
async fn a_step_five_times_as_long_as_the_lease_runs_once() {
    let rig = Rig::new(BASICS).await;
    rig.world.on("read", async |_| (tokio::time::sleep(Duration::from_secs(10)).await, Reply::ok(json!("slow"))).1);
    let _fleet = rig.fleet(2, "--lease 2s").await;
    let id = rig.ada.script([call("read", json!({}))]).await;
    assert_eq!(rig.ada.output(&id).await[0]["result"], "slow");
    assert_eq!((rig.world.count("read"), rig.ada.count_events(&id, "lease.lost").await), (1, 0));
}

#[tokio::test]
async fn leases_and_delays_follow_the_databases_clock() {
    let rig = Rig::new(BASICS).await;
    let library = tokio::process::Command::new("faketime")
        .args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"])
        .output()
        .await
        .unwrap()
        .stdout;
    let skewed = async |command, minutes: i64| {
        let launch = rig.launch(command).env("LD_PRELOAD", str::from_utf8(&library).unwrap().trim());
        let process =
            launch.env("FAKETIME", &format!("{minutes:+}m")).env("FAKETIME_DONT_FAKE_MONOTONIC", "1").start().await;
        let believed: Time = process.log().split_whitespace().next().unwrap().parse().unwrap();
        let actual: Time = std::time::SystemTime::now().into();
        assert!(((believed - actual).num_seconds() - minutes * 60).abs() < 120, "the clock was not faked");
        process
    };
    let worker = "worker --lease 2s --concurrency 1";
    let _fleet = tokio::join!(skewed(worker, 10), skewed(worker, -10), skewed("reaper", 10));
    rig.world.on("read", async |_| (tokio::time::sleep(Duration::from_secs(4)).await, Reply::ok(json!({}))).1);

    let script = [call("read", json!({})), json!({"type": "sleep", "duration": "2s"})];
    for id in rig.ada.submit_many(2, json!({"agent": "script", "input": {"script": script}})).await {
        rig.ada.output(&id).await;
        let asked: Vec<_> = rig.world.seen("script").into_iter().filter(|seen| seen.task() == id).collect();
        assert!(asked[2].at - asked[1].at >= Duration::from_millis(1900), "the sleep ended early");
        assert_eq!(rig.ada.count_events(&id, "lease.lost").await, 0);
    }
    assert_eq!(rig.world.count("read"), 2);
}

#[tokio::test]
async fn sigterm_hands_tasks_over_and_charges_nothing() {
    let rig = Rig::new(BASICS).await;
    let (quick, slow) = (rig.world.hold("read", |_| true), rig.world.hold("script", |seen| seen.earlier == 0));
    let mut leaving = rig.worker("--lease 10m --drain 2s").await;
    let stuck = rig.ada.script([]).await;
    rig.world.until_count("script", 1).await;
    let finishing = rig.ada.script([call("read", json!({}))]).await;
    rig.world.until_count("read", 1).await;
    // No reaper, and no poll to speak of: only the handover's own wake-up can move the tasks.
    let _staying = rig.worker("--poll 10m").await;
    rig.consumers_are(2).await;

    leaving.signal(Signal::TERM).await;
    eventually!(leaving.log().contains("handing tasks over"));
    quick.open();
    assert_eq!(leaving.exit_code().await, 0);
    for id in [stuck, finishing] {
        rig.ada.output(&id).await;
        let kinds = pluck(&rig.ada.events(&id).await.into(), "/type").to_string();
        assert!(kinds.contains("task.released") && !kinds.contains("lost") && !kinds.contains("failed"), "{kinds}");
    }
    assert_eq!(rig.world.count("read"), 1, "a call that ends within the drain is not repeated");
    drop(slow);
}

#[tokio::test]
async fn a_task_that_kills_its_worker_ends_in_the_review_queue_and_takes_no_other_with_it() {
    let rig = Rig::new("agents: {script: {planner: {http: {url: WORLD/script}}, max_lost_leases: 3}}").await;
    let is_poison = |seen: &Seen| seen.json["task"]["input"] == "poison";
    let (cure, _reaper) = (rig.world.hold("script", is_poison), rig.reaper().await);
    // The others are slow enough to die with it, until they are on their last try.
    let others_may_end = rig.world.hold("script", move |seen| !is_poison(seen));
    let (poison, others) = (rig.ada.submit("script", json!("poison")).await, rig.ada.submit_many(5, steps(0)).await);

    for round in 1..=3 {
        let mut worker = rig.worker("--lease 2s").await;
        if round == 3 {
            others_may_end.open();
        } else {
            rig.world.until_count("script", 6 * round).await;
        }
        eventually!(rig.world.seen("script").iter().filter(|seen| is_poison(seen)).count() == round);
        assert_eq!(rig.count("tasks WHERE status = 'running'").await, if round == 3 { 1 } else { 6 });
        worker.kill().await;
    }
    let _worker = rig.worker("").await;
    let review = rig.ada.review(&poison, "dead_letter").await;
    assert_eq!((&review["reason"]["code"], &review["decisions"]), (&json!("lost_leases"), &json!(["retry", "fail"])));
    for id in others {
        rig.ada.output(&id).await;
    }
    cure.open();
    rig.ada.decide(&review, "retry", json!({})).await.refused(403, "forbidden");
    rig.rex.decide(&review, "retry", json!({})).await.expect(200);
    rig.ada.output(&poison).await;
    rig.check().await;
}

#[tokio::test]
async fn tasks_that_may_lose_only_one_lease_still_run_side_by_side() {
    let rig = Rig::new("agents: {script: {planner: {http: {url: WORLD/script}}, max_lost_leases: 1}}").await;
    let (_never, _worker) = (rig.world.hold("script", |_| true), rig.worker("").await);
    rig.ada.submit_many(5, steps(0)).await;
    eventually!(rig.world.count("script") == 5);
}

#[tokio::test]
async fn a_retried_one_attempt_task_gets_a_new_allowance_and_blocks_no_other() {
    let rig = Rig::new(BASICS).await;
    rig.apply("agents: {fragile: {planner: {http: {url: WORLD/script}}, max_lost_leases: 1}}").await;
    let (gate, _reaper) =
        (rig.world.hold("script", |seen| seen.json["task"]["agent"] == "fragile"), rig.reaper().await);
    let (mut worker, fragile) = (rig.worker("--lease 1s").await, rig.ada.submit("fragile", json!({})).await);
    rig.world.until_count("script", 1).await;
    worker.kill().await;
    rig.rex.settle(&fragile, "dead_letter", "retry", json!({})).await;

    let _worker = rig.worker("").await;
    for id in rig.ada.submit_many(20, steps(1)).await {
        rig.ada.output(&id).await;
    }
    gate.open();
    rig.ada.output(&fragile).await;
}

#[tokio::test]
async fn retries_are_parked_in_postgres_and_end_in_a_dead_letter() {
    let rig = Rig::new(BASICS).await;
    rig.world.answer("read", |seen| match seen.earlier {
        0 => Reply::status(429, json!("slow down")).header("retry-after", "1"),
        1..=3 => Reply::status(503, json!("down")),
        _ => Reply::ok(json!("up")),
    });
    let _worker = rig.worker("").await;
    let id = rig.ada.script([call("read", json!({}))]).await;
    assert!(rig.ada.waiting_for(&id, "retry").await["reason"]["until"].is_string());

    let _reaper = rig.reaper().await;
    let review = rig.rex.settle(&id, "dead_letter", "retry", json!({})).await;
    assert_eq!((&review["reason"]["code"], &review["call"]["tool"]), (&json!("server_error"), &json!("read")));
    assert_eq!(rig.ada.output(&id).await[0]["result"], "up");
    let reads = rig.world.seen("read");
    assert!(reads.len() == 5 && reads[1].at - reads[0].at >= Duration::from_millis(950));

    rig.world.answer("script", |_| Reply::status(500, json!("oops")));
    let (id, asked) = (rig.ada.script([]).await, 2);
    rig.rex.settle(&id, "dead_letter", "fail", json!({"note": "not worth it"})).await;
    assert!(text(&rig.ada.until(&id, "failed").await["reason"]["message"]).contains("not worth it"));
    assert_eq!(rig.world.count("script") - asked, 3);
}
