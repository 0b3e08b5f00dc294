//! Sleeps, start times and signals. A task that waits holds no worker, and says for what and until when.

use futures::future::join_all;

use crate::support::*;

fn wait_for(name: &str) -> Value {
    json!({"type": "wait_signal", "name": name})
}

#[tokio::test]
async fn a_sleep_and_a_start_time_outlast_the_fleet() {
    let rig = Rig::new(BASICS).await;
    let fleet = rig.fleet(1, "").await;
    let (start, end) = ("2999-01-01T00:00:00Z", "2999-01-02T00:00:00Z");
    let id = rig
        .ada
        .submit_with(
            json!({"agent": "script", "run_at": start, "input": {"script": [{"type": "sleep", "until": end}]}}),
        )
        .await;
    assert_eq!(rig.ada.waiting_for(&id, "run_at").await["reason"]["until"], start);
    drop(fleet);

    // Moves a stored time into the past, as the years would.
    let reach = async |time: &str| {
        rig.sql(&format!("UPDATE tasks SET wake_at = now(), progress = replace(progress, '\"until\":\"{time}', '\"until\":\"2001-01-01T00:00:00Z')")).await
    };
    let _fleet = rig.fleet(1, "").await;
    rig.sql("UPDATE tasks SET wake_at = now()").await;
    eventually!(rig.count(&format!("tasks WHERE wake_at = '{start}'")).await == 1);
    assert_eq!(rig.world.count("script"), 0, "being woken early starts nothing");
    reach(start).await;
    assert_eq!(rig.ada.waiting_for(&id, "sleep").await["reason"]["until"], end);
    reach(end).await;
    rig.ada.output(&id).await;
}

#[tokio::test]
async fn an_early_signal_is_kept_and_one_delivered_twice_counts_once() {
    let rig = Rig::new(BASICS).await;
    let id = rig
        .ada
        .script([
            wait_for("a"),
            wait_for("b"),
            wait_for("a"),
            json!({"type": "wait_signal", "name": "a", "timeout": "50ms"}),
        ])
        .await;
    let signal = async |name, key, payload: u32| {
        rig.ada
            .send("POST", &format!("/v1/tasks/{id}/signals/{name}"), &[("idempotency-key", key)], payload.to_string())
            .await
    };
    for (name, key, payload) in [("a", "k1", 1), ("a", "k1", 1), ("a", "k2", 2)] {
        signal(name, key, payload).await.expect(200);
    }
    let _fleet = rig.fleet(1, "").await;
    let reason = rig.ada.waiting_for(&id, "signal").await["reason"].take();
    assert!(reason["message"] == "waiting for the signal `b`" && reason["until"].is_string());
    signal("a", "k1", 1).await.expect(200);
    signal("b", "k3", 3).await.expect(200);

    let observed = rig.ada.output(&id).await;
    assert_eq!(
        (pluck(&observed, "/payload"), pluck(&observed, "/timed_out")),
        (json!([1, 3, 2, null]), json!([false, false, false, true]))
    );
    signal("b", "k3", 3).await.expect(200);
    signal("b", "k4", 4).await.refused(409, "task_ended");
}

#[tokio::test]
async fn a_signal_that_races_a_park_is_never_lost() {
    let rig = Rig::new(BASICS).await;
    // No reaper and no poll: nothing would rescue a task that parked past its signal.
    let _workers = join_all((0..2).map(|_| rig.worker("--poll 10m"))).await;
    rig.consumers_are(2).await;
    let ada = rig.ada.clone();
    rig.world.on("script", move |seen| {
        let ada = ada.clone();
        async move {
            let (path, lag) = (format!("/v1/tasks/{}/signals/go", seen.task()), seen.earlier as u64 % 8);
            let signal = async move {
                tokio::time::sleep(std::time::Duration::from_millis(lag * lag)).await;
                ada.post(&path, json!(lag)).await.expect(200);
            };
            // The first lands while the planner thinks, the last well after the park, and the rest in between.
            match (seen.json["step"] == 1, lag) {
                (true, 0) => signal.await,
                (true, _) => drop(tokio::spawn(signal)),
                (false, _) => {}
            }
            Reply::scripted(&seen)
        }
    });
    for _ in 0..8 {
        rig.ada.submit_many(8, json!({"agent": "script", "input": {"script": [wait_for("go")]}})).await;
        rig.all_ended().await;
    }
    let parked = rig.count("events WHERE type = 'task.parked'").await;
    assert!(rig.count("tasks WHERE status = 'succeeded'").await == 64 && (1..64).contains(&parked), "{parked} parked");
    rig.check().await;
}

#[tokio::test]
async fn a_signal_discards_no_planner_request_and_shows_on_the_task_until_it_is_taken() {
    let rig = Rig::new(BASICS).await;
    rig.world.on("script", async |seen| {
        // The slice ends while step 2 is being planned.
        tokio::time::sleep(std::time::Duration::from_secs(if seen.json["step"] == 2 { 4 } else { 0 })).await;
        Reply::scripted(&seen)
    });
    let _worker = rig.worker("--slice 1s --lease 3s").await;
    let id = rig.ada.script([json!({"type": "continue"}), json!({"type": "wait_signal", "name": "go"})]).await;
    rig.world.until_count("script", 2).await;
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    for name in ["typo", "go"] {
        rig.ada.post(&format!("/v1/tasks/{id}/signals/{name}"), json!({"payload": "x".repeat(300)})).await.expect(200);
    }
    assert_eq!(
        (rig.ada.until(&id, "succeeded").await["pending_signals"].take(), rig.world.count("script")),
        (json!(["typo"]), 3)
    );
}
