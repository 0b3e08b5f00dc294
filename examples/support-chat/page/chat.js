// Shows the thread. It keeps nothing of its own, so a reload or a lost connection loses nothing.
// All text goes in through `textContent`, so neither a customer nor a model can add markup.

import { connect } from "./thread.js";

const RECONNECT_MS = 1000;

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const [draft, status, form] = [find("#draft"), find("#status"), find("form")];
const input = /** @type {HTMLInputElement} */ (find("input"));
const send = /** @type {HTMLButtonElement} */ (find("form button"));

/** @type {Awaited<ReturnType<typeof connect>> | undefined} */
let thread;

/** @type {(tag: string, textContent: string, more?: object) => HTMLElement} */
const element = (tag, textContent, more) => Object.assign(document.createElement(tag), { textContent, ...more });

/** @param {Error} error */
function complain(error) {
  status.textContent = `That did not work: ${error.message}`;
}

/** @param {import("./thread.js").Message} message */
function showMessage({ id, role, content }) {
  if (!document.getElementById(id)) find("#messages").append(element("p", content, { id, className: role }));
}

/** @param {import("./thread.js").Approval} approval */
function question(approval) {
  /** @type {(label: string, decision: string) => HTMLElement} */
  const button = (label, decision) =>
    element("button", label, { onclick: () => thread?.decide(approval, decision).catch(complain) });
  const line = element("p", `${approval.impact} `);
  line.append(button("Allow", "approve"), " ", button("Decline", "reject"));
  return line;
}

/** @param {import("./thread.js").Turn | null} turn */
function showTurn(turn) {
  const approvals = turn?.approvals ?? [];
  find("#approvals").replaceChildren(...approvals.filter(({ can_decide }) => can_decide).map(question));
  if (approvals.some(({ can_decide }) => !can_decide)) status.textContent = "Waiting for a colleague's approval…";
  else status.textContent = turn && approvals.length === 0 ? "Working on it…" : "";
}

async function follow() {
  thread = await connect();
  send.disabled = false;
  // The cursor is read before the messages, so that none can fall between them and the stream.
  const { turn, cursor } = await thread.state();
  for await (const message of thread.messages()) showMessage(message);
  showTurn(turn);
  draft.textContent = "";
  form.scrollIntoView({ block: "nearest" });

  for await (const { type, text, data } of thread.events(cursor)) {
    const isAtEnd = form.getBoundingClientRect().top < innerHeight;
    if (type === "text.delta") draft.textContent += text;
    else if (type === "text.reset") draft.textContent = "";
    else if (type === "message.created") {
      if (data.role === "assistant") draft.textContent = "";
      showMessage(data);
    } else if (type === "task.failed") status.textContent = "Sorry, something went wrong. Please try again.";
    else showTurn((await thread.state()).turn);
    if (isAtEnd) form.scrollIntoView({ block: "nearest" });
  }
}

let once = crypto.randomUUID();
input.addEventListener("input", () => {
  once = crypto.randomUUID();
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const content = input.value;
  try {
    await thread?.send(content, once);
    if (input.value === content) input.value = "";
  } catch (error) {
    complain(/** @type {Error} */ (error));
  }
});

for (;;) {
  await follow().catch(() => {
    status.textContent = "Connecting again…";
  });
  send.disabled = true;
  await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
}
