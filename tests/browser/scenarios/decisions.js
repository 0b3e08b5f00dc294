// Each kind of review is decided from its page, and the decision reaches the task.

import assert from "node:assert/strict";
import { button, follow, heading, main, press, unfold } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath } from "../rig/team.js";
import { until } from "../rig/until.js";
import { ask, call, refund } from "../rig/world.js";

const argument = (page, name) =>
  page
    .getByRole("row")
    .filter({ has: page.getByRole("rowheader", { name }) })
    .getByRole("cell")
    .allInnerTexts();

scenario("an approval shows what it rests on, and approving sends exactly that, once", async ({ team }) => {
  const script = [
    { ...call("get_order", { id: "A-1042" }), summary: "Looking it up." },
    { ...refund({ reason: "lost" }), summary: "It never came." },
  ];
  const review = await team.review(script, { input: { message: "Where is my grinder?" } });
  const page = await team.open("linus", "/console");
  await follow(page, "Pays back 1200 cents for order A-1042.");

  assert.equal(await heading(page), "Allow refund?");
  const shown = await main(page);
  const facts = [/POST .*\/refunds/, /R3/, /ada of/, /Expires\s+in 23h/];
  const evidence = [/Where is my grinder\?/, /Lost by the carrier/, /It never came\./];
  for (const expected of [...facts, ...evidence]) assert.match(shown, expected);
  assert.deepEqual(await argument(page, "cents"), ["1200"]);
  assert.deepEqual(team.stage.writes, []);

  await press(page, "Approve");
  assert.match(await main(page), /linus approved it/);
  await team.reaches(review.task_id, "succeeded");
  assert.deepEqual(team.stage.writes, [{ path: "/refunds", body: { order: "A-1042", cents: 1200, reason: "lost" } }]);
});

scenario("a revision shows what changed, and needs a third person", async ({ team }) => {
  const review = await team.review([refund({ reason: "\nline one\r\nline two " })]);
  const author = await team.open("linus", reviewPath(review));
  await (await unfold(author, "Change the arguments")).getByLabel("cents").fill("600");
  await press(author, "Save the change");

  await follow(author, "Pays back 600 cents");
  assert.equal(await button(author, "Approve").count(), 0);
  assert.match(await main(author), /other than the author/);

  const page = await team.open("grace", author.url());
  assert.deepEqual(await argument(page, "cents"), ["600", "1200"]);
  assert.deepEqual(await argument(page, "order"), ["A-1042", "the same"]);
  await press(page, "Approve");
  await team.reaches(review.task_id, "succeeded");
  assert.deepEqual(team.stage.writes, [{ path: "/refunds", body: { ...review.call.arguments, cents: 600 } }]);
});

scenario("everyone who revised a refund is barred from approving it, not only the last", async ({ team }) => {
  await team.add("barbara", { roles: ["reviewer"], permissions: ["refunds:approve"] });
  let review = await team.review([refund()]);
  for (const [user, cents] of Object.entries({ linus: 49000, grace: 48999 })) {
    await team.decide(user, review, "revise", { arguments: { ...review.call.arguments, cents } });
    review = await team.reviewOf(review.task_id);
  }

  for (const user of ["linus", "grace"]) {
    const page = await team.open(user, reviewPath(review));
    assert.equal(await button(page, "Approve").count(), 0, user);
    assert.match(await main(page), /This is for someone else to decide/);
    await assert.rejects(team.decide(user, review, "approve"), /: 403 /);
  }

  await press(await team.open("barbara", reviewPath(review)), "Approve");
  await team.reaches(review.task_id, "succeeded");
  assert.deepEqual(team.stage.writes, [{ path: "/refunds", body: { order: "A-1042", cents: 48999 } }]);
});

scenario("a revision that the gate refuses keeps what was typed", async ({ team }) => {
  const review = await team.review([refund()]);
  const page = await team.open("linus", reviewPath(review));
  await (await unfold(page, "Change the arguments")).getByLabel("cents").fill("60000");

  assert.equal(await press(page, "Save the change"), 422);
  assert.match(await page.getByRole("alert").innerText(), /That was not done/);
  assert.equal(await page.getByLabel("cents").inputValue(), "60000");
  assert.deepEqual(await team.openReviews(), [review]);
});

scenario("a rejection sends nothing, and its note reaches the planner", async ({ team }) => {
  const review = await team.review([refund()]);
  const page = await team.open("linus", reviewPath(review));
  await page.getByLabel("Note").fill("Already refunded");
  await press(page, "Reject");

  await team.reaches(review.task_id, "succeeded");
  const [{ status, note }] = team.stage.observations;
  assert.deepEqual([status, note, team.stage.writes], ["rejected", "Already refunded", []]);
});

scenario("questions are answered with text, a choice or a number", async ({ team }) => {
  const questions = [
    ask("Which address?"),
    ask("Gift wrap?", { type: "boolean" }),
    ask("How many?", { type: "integer" }),
  ];
  const task = await team.submit(questions);
  const page = await team.open("ada", reviewPath(await team.reviewOf(task)));
  await page.getByLabel("Answer").fill("12");
  await press(page, "Send the answer");

  await page.goto(reviewPath(await team.reviewOf(task)));
  await page.getByLabel("Answer").selectOption("No");
  await press(page, "Send the answer");

  await page.goto(reviewPath(await team.reviewOf(task)));
  await page.getByLabel("Answer").fill("three");
  assert.equal(await press(page, "Send the answer"), 422);
  await page.getByLabel("Answer").fill("3");
  await press(page, "Send the answer");

  await team.reaches(task, "succeeded");
  assert.deepEqual(
    team.stage.observations.map(({ answer }) => answer),
    ["12", false, 3],
  );
});

scenario("an unknown outcome is settled with a receipt, and not sent again", async ({ team }) => {
  const review = await team.unknownOutcome([refund()]);
  const page = await team.open("linus", reviewPath(review));
  assert.equal(await heading(page), "Did refund happen?");
  assert.ok((await main(page)).includes(review.sent.idempotency_key));

  await (await unfold(page, "It happened")).getByLabel("Result").fill('{"id": "re_77"}');
  await press(page, "It happened");
  await team.reaches(review.task_id, "succeeded");
  const [{ status, result }] = team.stage.observations;
  assert.deepEqual([status, result, team.stage.writes.length], ["succeeded", { id: "re_77" }, 1]);
});

scenario("an unknown outcome is sent again only after a warning", async ({ team }) => {
  const review = await team.unknownOutcome([refund()]);
  const page = await team.open("linus", reviewPath(review));
  assert.match(await (await unfold(page, "Send it again")).innerText(), /may do it twice/);
  await press(page, "Send it again");
  await team.reaches(review.task_id, "succeeded");
  assert.equal(team.stage.writes.length, 2);
});

scenario("a plan, a limit and a handoff are decided in turn", async ({ team }) => {
  const script = [
    { type: "plan", steps: ["Ask the carrier"] },
    { type: "handoff", reason: "Needs a phone call" },
  ];
  const task = await team.submit(script, { agent: "claims", budget: { max_steps: 1 } });
  const page = await team.open("linus", reviewPath(await team.reviewOf(task, "plan")));
  assert.match(await main(page), /Ask the carrier/);
  await press(page, "Approve");

  await page.goto(reviewPath(await team.reviewOf(task, "limit")));
  await page.getByLabel("New total (now 1)").fill("5");
  await press(page, "Go on");

  await page.goto(reviewPath(await team.reviewOf(task, "handoff")));
  await page.getByLabel("Result").fill("Rang them");
  await press(page, "Mark as done by hand");

  const { output, budget } = await team.reaches(task, "succeeded");
  assert.deepEqual([output, budget.max_steps], ["Rang them", 5]);
});

scenario("a double click decides once, and is not told of a conflict", async ({ team }) => {
  const page = await team.open("linus", reviewPath(await team.review([refund()])));
  const sent = page.waitForNavigation();
  const stopped = await button(page, "Approve").evaluate((approve) => {
    const submits = [];
    window.addEventListener("submit", (event) => submits.push(event.defaultPrevented));
    approve.click();
    approve.click();
    return submits;
  });
  assert.deepEqual(stopped, [false, true]);
  await sent;
  assert.match(await main(page), /linus approved it/);
});

scenario("an undelivered event is not called a stuck task, and is sent again", async ({ team }) => {
  const review = await team.undelivered();
  const page = await team.open("linus", reviewPath(review));
  assert.equal(await heading(page), "An event was not delivered");
  assert.match(await main(page), /Drop the event/);

  await press(page, "Retry");
  const again = await until("the second delivery", () => team.stage.writes[1]);
  assert.equal(again.body.id, review.delivery.event_id);
});
