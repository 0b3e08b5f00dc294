//! Fields of an input and of arguments that nobody is shown.

use super::*;
use crate::support::provider::{Api, Provider, Turn};

const MASKED: &str = "
models: {m: {api: anthropic, base_url: WORLD/model/v1, name: m, api_key: {env: KEY}}}
webhooks: {all: {url: WORLD/hook}}
gateways: {g: {tools: [charge]}}
tools:
  charge:
    risk: R2
    mask: [card]
    parameters: {type: object, properties: {card: {type: string, maxLength: 20}, cents: {type: integer}}}
    http: {url: 'WORLD/charge?card={card}'}
    approval: {impact: 'Takes ${{ args.cents }} from ${{ args.card }} for ${{ input.patient.ssn }}.'}
    result: {keep: [id]}
agents:
  bot: {planner: {model: m}, tools: [charge], mask: [patient.ssn], input_schema: {properties: {patient: {type: object}}}}
";

#[tokio::test]
async fn the_planner_and_the_tool_get_them_and_no_page_event_or_export_does() {
    let rig = Rig::new(MASKED).await;
    let (_worker, _reaper) = (rig.launch("worker").env("KEY", "model-key").start().await, rig.reaper().await);
    let (card, ssn) = (format!("{MARKER}-card"), format!("{MARKER}-ssn"));
    let too_long = Turn::call("charge", json!({"card": card.repeat(3)}));
    let provider = Provider::start(
        &rig.world,
        Api::Anthropic,
        [too_long, Turn::call("charge", json!({"card": card, "cents": 5})), Turn::say("Done.")],
    );
    let unfit = rig.ada.post("/v1/tasks", json!({"agent": "bot", "input": {"patient": [{"ssn": ssn}]}})).await;
    let (mut shown, id) =
        (unfit.refused(422, "invalid_input"), rig.ada.submit("bot", json!({"patient": {"ssn": ssn, "age": 3}})).await);
    let review = rig.rex.settle(&id, "approval", "revise", json!({"arguments": {"card": "***", "cents": 4}})).await;
    assert_eq!(review["call"]["impact"], "Takes 5 from *** for ***.");
    let revised = rig.admin.approve(&id).await;
    assert_eq!(rig.ada.until(&id, "succeeded").await["input"], json!({"patient": {"ssn": "***", "age": 3}}));
    let sent = rig.world.seen("charge").remove(0);
    assert!(sent.target.ends_with(&card) && sent.json == json!({"cents": 4}) && provider.last().user[0].contains(&ssn));

    let direct =
        rig.ada.post("/v1/gateways/g/calls", json!({"tool": "charge", "arguments": {"card": card}})).await.expect(202);
    let signed_in = rig.rex.send("POST", "/console/sign-in", &[], format!("key={}", rig.rex.key)).await;
    let cookie = signed_in.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned();
    let of_task = ["/export", "/transcript?raw=true"].map(|more| format!("/v1/tasks/{id}{more}"));
    let pages = [
        format!("/console/tasks/{id}"),
        format!("/console/tasks/{id}/transcript"),
        format!("/console/reviews/{}", text(&revised["id"])),
    ];
    for path in of_task.into_iter().chain(pages).chain(["/v1/tasks".into()]) {
        let page = rig.rex.open("GET", &path, &[("cookie", &cookie)], "").await.text().await.unwrap();
        assert!(page.contains("***"), "{path}");
        shown += &page;
    }
    eventually!(rig.world.seen("hook").iter().any(|it| it.json["type"] == "task.succeeded"));
    shown.extend(rig.world.seen("hook").into_iter().map(|it| it.text).chain([direct.to_string()]));
    assert_eq!(shown.find(MARKER).map(|at| shown.get(at.saturating_sub(300)..at + 20)), None);
}
