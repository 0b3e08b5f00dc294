//! Schedules. Time is moved by setting a schedule's next occurrence back.

use rustix::process::Signal;

use crate::support::*;

async fn define(rig: &Rig, script: Value, more: &str) {
    rig.apply(&format!(
        "schedules: {{job: {{tenant: acme, user: ada, agent: script, input: {{script: {script}}}, {more}}}}}"
    ))
    .await;
}

const YEARLY: &str = "cron: '0 0 1 1 *'";

/// Makes the schedule due as of three New Years ago, and waits for a reaper to deal with it.
async fn miss_three_years(rig: &Rig) -> Value {
    rig.sql("UPDATE schedules SET next_at = date_trunc('year', now(), 'UTC') - interval '2 years'").await;
    eventually!(rig.count("schedules WHERE next_at > now()").await == 1);
    rig.ada.get("/v1/schedules").await["items"][0].take()
}

#[tokio::test]
async fn each_occurrence_gets_one_task_however_many_reapers_run() {
    let rig = Rig::new(BASICS).await;
    let reapers = futures::future::join_all((0..3).map(|_| rig.launch("reaper --interval 5ms").start())).await;
    define(&rig, json!([]), "cron: '* * * * * *', overlap: allow").await;
    eventually!(rig.count("tasks").await >= 2);
    reapers[0].signal(Signal::STOP).await;
    eventually!(rig.count("tasks").await >= 4);
    reapers[0].signal(Signal::CONT).await;
    eventually!(rig.count("tasks").await >= 6);
    assert_eq!(rig.ada.post("/v1/schedules/job/pause", Value::Null).await.expect(200)["next_runs"], json!([]));

    let tasks = rig.ada.get("/v1/tasks").await["items"].take();
    let mut occurrences = pluck(&tasks, "/origin/occurrence").as_array().unwrap().clone();
    occurrences.dedup();
    assert_eq!((occurrences.len(), &tasks[0]["owner"]), (tasks.as_array().unwrap().len(), &json!("ada")));
    rig.sql("UPDATE schedules SET next_at = now()").await;
    assert!(!rig.store.fire_schedule().await.unwrap(), "a paused schedule starts nothing");
}

#[tokio::test]
async fn missed_and_overlapping_occurrences_follow_their_policies() {
    let rig = Rig::new(BASICS).await;
    let (_fleet, endless) = (rig.fleet(1, "").await, json!([{"type": "wait_signal", "name": "never"}]));
    let statuses = async || rig.sql("SELECT status = 'cancelled' FROM tasks ORDER BY id").await.concat();

    // Skipped unless it is under a minute old, which 29 February 2024 never is again.
    define(&rig, endless.clone(), "cron: '0 0 29 2 *', missed: skip").await;
    rig.sql("UPDATE schedules SET next_at = '2024-02-29Z'").await;
    eventually!(rig.ada.get("/v1/schedules").await["items"][0]["last_problem"]["code"] == "missed");
    define(&rig, endless.clone(), YEARLY).await;
    let first = miss_three_years(&rig).await["last_task_id"].take();
    let this_year = rig.sql("SELECT to_char(now() AT TIME ZONE 'UTC', 'YYYY')").await.remove(0);
    assert_eq!(rig.ada.task(text(&first)).await["origin"]["occurrence"], format!("{this_year}-01-01T00:00:00Z"));

    assert_eq!(
        (miss_three_years(&rig).await["last_problem"]["code"].take(), statuses().await),
        (json!("overlap"), "f".into())
    );
    define(&rig, endless.clone(), &format!("{YEARLY}, overlap: replace")).await;
    miss_three_years(&rig).await;
    eventually!(statuses().await == "tf");
    define(&rig, endless, &format!("{YEARLY}, overlap: allow")).await;
    miss_three_years(&rig).await;
    assert_eq!(statuses().await, "tff");
}

#[tokio::test]
async fn a_schedule_lists_its_runs_ends_runs_on_request_and_announces_failure() {
    let rig = Rig::new(BASICS).await;
    let (failures, _fleet) = (rig.published("schedule.failed").await, rig.fleet(1, "").await);
    let fail = json!([{"type": "fail", "reason": "no stock"}]);
    define(&rig, fail.clone(), "cron: '0 30 2 1 7 * 2097-2099', timezone: Europe/Berlin, until: 2098-12-31T00:00:00Z")
        .await;
    assert_eq!(
        rig.ada.get("/v1/schedules").await["items"][0]["next_runs"],
        json!(["2097-07-01T00:30:00Z", "2098-07-01T00:30:00Z"])
    );
    assert!(rig.launch("schedule list").ok().await.contains("2097-07-01 00:30:00 UTC"));

    let eve = rig.user("evil", "ada", "admin", "").await;
    assert_eq!(eve.get("/v1/schedules").await["items"], json!([]));
    eve.post("/v1/schedules/job/run", Value::Null).await.refused(404, "not_found");
    rig.rex.post("/v1/schedules/job/pause", Value::Null).await.refused(403, "forbidden");
    let task = rig.ada.post("/v1/schedules/job/run", Value::Null).await.expect(202);
    eventually!(failures.borrow().iter().any(|event| event["data"]["id"] == task["id"]));

    define(&rig, fail, YEARLY).await;
    rig.user("acme", "ada", "auditor", "").await;
    assert_eq!(miss_three_years(&rig).await["last_problem"]["code"], "forbidden");
    eventually!(failures.borrow().iter().any(|event| event["data"]["reason"]["code"] == "forbidden"));
    assert_eq!(rig.count("tasks").await, 1);
}
