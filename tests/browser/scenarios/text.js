// What users, models and tools write is shown as it is, and can neither act nor hide.

import assert from "node:assert/strict";
import { button, unfold } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath, taskPath } from "../rig/team.js";
import { ask, call, refund } from "../rig/world.js";

const markup = (who) => `"></textarea></select><b data-injected>${who}</b>&amp;`;

scenario("markup from a user, a model or a tool stays text", async ({ team }) => {
  team.stage.order = { [markup("field")]: markup("result") };
  const proposal = refund({ order: markup("argument"), [markup("name")]: 1 });
  const script = [call("get_order", { id: "1" }), { ...proposal, summary: markup("summary") }];
  const more = { input: { message: markup("input") }, labels: { note: markup("label") } };
  const approval = await team.review(script, more);
  const question = await team.review([ask(markup("question"), { enum: [markup("choice")] })]);
  const rejected = await team.review([refund()]);
  await team.decide("linus", rejected, "reject", { note: markup("note") });

  const page = await team.open("grace", "/console");
  for (const [path, ...authors] of [
    ["/console", "argument", "question"],
    ["/console/tasks", "question"],
    [reviewPath(approval), "input", "field", "result", "summary", "name", "argument"],
    [reviewPath(question), "question", "choice"],
    [reviewPath(rejected), "note"],
    [taskPath(approval.task_id), "input", "label", "result", "summary", "argument"],
  ]) {
    await page.goto(path);
    const text = await page.getByRole("main").textContent();
    for (const who of authors) assert.ok(text.includes(markup(who)), `${who} on ${path}`);
    assert.equal(await page.locator("[data-injected]").count(), 0, path);
  }
  await page.goto(`/console/tasks?label=${encodeURIComponent(markup("search"))}`);
  assert.equal(await page.getByRole("textbox", { name: "Label", exact: true }).inputValue(), markup("search"));
});

scenario("an approver is shown direction overrides and invisible characters", async ({ team }) => {
  const hidden = { order: "A-\u202e2401\u202c", reason: "lo\u200bst\u0000\u001b\u{e0041}", "to\u2066": ["a\u00a0b"] };
  const page = await team.open("linus", reviewPath(await team.review([refund(hidden)])));

  assert.deepEqual(await page.locator(".arguments tbody :is(th, td)").allInnerTexts(), [
    ...["order", "A-U+202E2401U+202C"],
    ...["cents", "1200"],
    ...["reason", "loU+200BstU+0000U+001BU+E0041"],
    ...["toU+2066", "aU+00A0b"],
  ]);
  const text = await page.getByRole("main").innerText();
  assert.match(text, /invisible or change the direction/);
  assert.match(text, /for order A-U\+202E2401/);
  assert.doesNotMatch(text, /\p{Cf}/u);
});

scenario("an impact and a question are shown letter for letter", async ({ team }) => {
  await team.review([refund({ order: "`A`-1" })]);
  await team.review([ask("iPhone or `pixel`?")]);
  const page = await team.open("linus", "/console");
  assert.deepEqual(await page.locator(".row strong").allInnerTexts(), [
    "Pays back 1200 cents for order `A`-1.",
    "iPhone or `pixel`?",
  ]);
});

scenario("Chinese is drawn with real glyphs, and survives a form", async ({ team }) => {
  const [proposed, typed] = ["包裹破损，客户要求退款。", "只退一半　谢谢"];
  const review = await team.review([refund({ reason: proposed })]);
  const page = await team.open("linus", reviewPath(review));
  const cell = page.getByRole("cell", { name: proposed, exact: true });
  assert.equal(await page.locator("mark").count(), 0);

  // A character that no font has is drawn as the same box as any other.
  const drawings = await cell.evaluate((element) =>
    [..."包裹破损"].map((character) => {
      const canvas = document.createElement("canvas");
      const pen = canvas.getContext("2d");
      pen.font = getComputedStyle(element).font;
      pen.fillText(character, 0, 40);
      return canvas.toDataURL();
    }),
  );
  assert.equal(new Set(drawings).size, 4, "is a Chinese font, such as fonts-noto-cjk, installed?");

  await (await unfold(page, "Change the arguments")).getByLabel("reason").fill(typed);
  await button(page, "Save the change").click();
  await page.getByText("linus changed the arguments").waitFor();
  assert.equal((await team.reviewOf(review.task_id)).call.arguments.reason, typed);
});
