//! Conversations from the command line.

use super::*;

#[tokio::test]
async fn a_terminal_talks_answers_and_approves_and_the_thread_can_then_be_read_and_erased() {
    let (rig, _fleet) = start().await;
    let command = |words: &str| rig.launch(words).env("LEASEHOLD_API_KEY", &rig.ada.key);
    let ask = json!({"type": "ask_user", "question": "Where to?"});
    let steps = script([ask, call("move", json!({})), json!({"type": "finish", "output": "Moved."})]);
    let said = command("chat chat --thread a/b?c").typing(&format!("hi\u{1b}[2J\n\n{steps}\nOslo\ny\n")).ok().await;
    assert_eq!(said.lines().skip(1).collect::<Vec<_>>(), ["Where to?", "Moved."]);
    assert!(said.starts_with("You said hi") && !said.contains('\u{1b}') && rig.world.count("move") == 1, "{said}");

    assert!(command("thread list").ok().await.contains("a/b?c"));
    assert!(command("thread show a/b?c").ok().await.ends_with("user: Oslo\nassistant: Moved.\n"));
    command("thread erase a/b?c").ok().await;
    assert_eq!(rig.count("threads").await, 0);

    command("memory set language Norwegian").ok().await;
    assert!(command("memory list").ok().await.contains("Norwegian"));
    command("memory delete language").ok().await;
    assert_eq!(rig.count("memories").await, 0);

    let id = rig.ada.script([pay()]).await;
    rig.ada.review(&id, "approval").await;
    command(&format!("task steer {id} STOP")).ok().await;
    assert_eq!(rig.ada.output(&id).await[1]["error"]["message"], "STOP");
}
