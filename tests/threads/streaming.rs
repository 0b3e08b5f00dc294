//! Words reach readers as the model makes them, and always add up to what is committed.

use futures::channel::mpsc;

use super::*;

const EVENTS: &str = "/v1/threads/t/events";

/// A model's reply, written by the test piece by piece. Dropping it cuts it off.
struct Speaking(mpsc::UnboundedSender<String>);

impl Speaking {
    fn send(&self, choice: Value) {
        self.0.unbounded_send(format!("data: {}\n\n", json!({"choices": [choice]}))).unwrap();
    }

    fn say(&self, words: &str) {
        self.send(json!({"delta": {"content": words}}));
    }

    fn finish(self) {
        self.send(json!({"delta": {}, "finish_reason": "stop"}));
        self.0.unbounded_send("data: [DONE]\n\n".into()).unwrap();
    }
}

/// Also gives each request's reply, as it is asked for.
async fn start_speaking() -> (Rig, mpsc::UnboundedReceiver<Speaking>) {
    let model = "models: {m: {api: openai-chat, base_url: WORLD/model/v1, name: m}}";
    let rig = Rig::new(&format!("{model}\nagents: {{bot: {{planner: {{model: m}}, retry: {{initial: 10ms}}}}}}")).await;
    let (asked, replies) = mpsc::unbounded();
    rig.world.answer("model", move |_| {
        let (speaking, frames) = mpsc::unbounded();
        asked.unbounded_send(Speaking(speaking)).unwrap();
        Reply::raw(200, "text/event-stream", axum::body::Body::from_stream(frames.map(Ok::<_, std::io::Error>)))
    });
    (rig, replies)
}

/// Waits until words get from a worker to this API, since one that has just started may not have reached the broker.
async fn warm_up(rig: &Rig, user: &User, replies: &mut mpsc::UnboundedReceiver<Speaking>) {
    let id = user.submit("bot", json!("Hello?")).await;
    let mut reader = Reader::open(user, &format!("/v1/tasks/{id}/events?deltas=true"), "").await;
    loop {
        let reply = replies.next().await.unwrap();
        reply.say("Hello.");
        if tokio::time::timeout(std::time::Duration::from_secs(3), reader.until_text("Hello.")).await.is_ok() {
            reply.finish();
            return rig.all_ended().await;
        }
    }
}

#[tokio::test]
async fn words_come_before_the_commit_through_any_api_with_no_write_and_no_reasoning() {
    let (rig, mut replies) = start_speaking().await;
    let (_fleet, replica) = tokio::join!(rig.fleet(1, ""), rig.launch("api --listen 127.0.0.1:0").start());
    let elsewhere = rig.ada.at(replica.url());
    warm_up(&rig, &elsewhere, &mut replies).await;
    let id = Thread::with(&rig.ada, "bot").say("Hi").await;
    let own = format!("/v1/tasks/{id}/events");
    let mut readers =
        [Reader::open(&elsewhere, EVENTS, "").await, Reader::open(&elsewhere, &format!("{own}?deltas=true"), "").await];
    let (mut plain, reply) = (Reader::open(&rig.ada, &own, "").await, replies.next().await.unwrap());

    let (before, mut whole) = (rig.count("events").await, String::new());
    reply.send(json!({"delta": {"reasoning_content": "secret"}}));
    ["<thi", "nk>secret</think>"].into_iter().for_each(|piece| reply.say(piece));
    for piece in ["Your", " order", " has", " 发货"] {
        reply.say(piece);
        whole += piece;
        for reader in &mut readers {
            reader.until_text(&whole).await;
        }
    }
    assert_eq!(rig.count("events").await, before);
    assert!(!rig.dump().await.contains("发货"));
    reply.finish();
    for reader in &mut readers {
        reader.until("task.succeeded").await;
        assert!(reader.text == whole && !json!(reader.events).to_string().contains("secret"));
        assert_eq!(reader.events.iter().filter(|it| it["type"] == "text.reset").count(), 0);
    }
    plain.until("task.submitted").await;
    plain.text = whole;
    plain.until("task.succeeded").await;
    assert!(plain.events.iter().all(|it| it["seq"].is_i64()));
}

#[tokio::test]
async fn a_retry_and_a_crash_each_take_the_words_back() {
    let (rig, mut replies) = start_speaking().await;
    let mut fleet = rig.fleet(1, "--lease 2s").await;
    warm_up(&rig, &rig.ada, &mut replies).await;
    Thread::with(&rig.ada, "bot").say("Hi").await;
    let mut reader = Reader::open(&rig.ada, EVENTS, "").await;

    let cut_off = replies.next().await.unwrap();
    cut_off.say("First try");
    reader.until_text("First try").await;
    drop(cut_off);
    reader.until("text.reset").await;

    let killed = replies.next().await.unwrap();
    killed.say("Second try");
    reader.until_text("Second try").await;
    fleet[0].kill().await;
    reader.until("text.reset").await;

    let (_worker, last) = (rig.worker("").await, replies.next().await.unwrap());
    last.say("Third try");
    last.finish();
    reader.until("task.succeeded").await;
    assert_eq!(reader.text, "Third try");
}

#[tokio::test]
async fn a_reader_who_reconnects_at_any_event_ends_with_the_committed_text() {
    let (rig, mut replies) = start_speaking().await;
    let (_fleet, thread) = (rig.fleet(1, "").await, Thread::with(&rig.ada, "bot"));
    warm_up(&rig, &rig.ada, &mut replies).await;
    let reconnect =
        async |old: &Reader| Reader { text: old.text.clone(), ..Reader::open(&rig.ada, EVENTS, &old.last_id).await };
    thread.say("Hi").await;
    let (mut first, reply) = (Reader::open(&rig.ada, EVENTS, "").await, replies.next().await.unwrap());
    reply.say("One");
    first.until_text("One").await;
    reply.say(" two");
    let mut in_time = reconnect(&first).await;
    in_time.until_text("One two").await;
    reply.finish();
    in_time.until("task.succeeded").await;

    thread.say("More").await;
    let reply = replies.next().await.unwrap();
    reply.say("Three");
    reply.finish();
    rig.all_ended().await;
    // Each connection lasts until the next event with an id. `Reader` compares each message with the text.
    let (mut late, mut kinds) = (first, Vec::new());
    while kinds.iter().filter(|it| *it == "task.succeeded").count() < 2 {
        late = reconnect(&late).await;
        while late.next().await.unwrap()["seq"].is_null() {}
        kinds.push(late.events.pop().unwrap()["type"].take());
    }
    assert_eq!(kinds.iter().filter(|it| *it == "message.created").count(), 3);

    let (id, reply) = (thread.say("Again").await, replies.next().await.unwrap());
    reply.say("Never finished");
    late.until_text("Never finished").await;
    rig.ada.act(&id, "cancel").await.expect(200);
    late = reconnect(&late).await;
    late.until("task.cancelled").await;
    assert_eq!(late.text, "");
}

#[tokio::test]
async fn a_reader_who_reads_nothing_holds_up_nobody() {
    let (rig, mut replies) = start_speaking().await;
    let (_fleet, thread) = (rig.fleet(1, "").await, Thread::with(&rig.ada, "bot"));
    let (id, long) = (thread.say("Hi").await, "word ".repeat(40_000) + "end");
    let (mut stuck, mut quick) = (Reader::open(&rig.ada, EVENTS, "").await, Reader::open(&rig.ada, EVENTS, "").await);
    let reply = replies.next().await.unwrap();
    long.as_bytes().chunks(500).for_each(|piece| reply.say(str::from_utf8(piece).unwrap()));
    reply.finish();
    quick.until("task.succeeded").await;
    assert_eq!(rig.ada.output(&id).await, long);
    stuck.until("task.succeeded").await;
    assert!(stuck.text == long && quick.text == long);
}
