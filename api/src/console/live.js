// Keeps the parts of a page that are marked `data-live` current, and shows times in the reader's zone.

import { keepTyped } from "./forms.js";

const DEFAULT_SECONDS = 2;
const REFRESH_TIMEOUT_MS = 15_000;
// A finger gives no sign of where it is about to land.
const AFTER_TOUCH_MS = 4_000;

let touchedAt = Number.NEGATIVE_INFINITY;
document.addEventListener("touchstart", () => (touchedAt = performance.now()), { passive: true });

let submittedAt = Number.NEGATIVE_INFINITY;
document.addEventListener("submit", () => (submittedAt = performance.now()));

/** @param {Document} page */
function localize(page) {
  for (const time of page.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    time.title = at.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
    if (!time.hasAttribute("data-local")) continue;
    const isToday = at.toDateString() === new Date().toDateString();
    time.textContent = at.toLocaleString(undefined, { dateStyle: isToday ? undefined : "medium", timeStyle: "medium" });
  }
}

/** @type {(shown: Node, fresh: Node) => boolean} */
const isSameField = (shown, fresh) =>
  shown instanceof Element &&
  fresh instanceof Element &&
  [shown, fresh].every((field) => field.matches("textarea, input:not([type=hidden])")) &&
  shown.getAttribute("name") === fresh.getAttribute("name");

/**
 * Changes only the nodes that differ, so that a click, a scroll position or a screen reader is not disturbed.
 * @param {Node} shown
 * @param {Node} fresh
 */
function mend(shown, fresh) {
  const [olds, news] = [[...shown.childNodes], [...fresh.childNodes]];
  for (const [index, next] of news.entries()) {
    const old = olds[index];
    if (!old) shown.appendChild(next);
    // A field keeps what was typed into it, also after a refusal.
    else if (isSameField(old, next)) continue;
    else if (old.cloneNode().isEqualNode(next.cloneNode())) mend(old, next);
    else old.replaceWith(next);
  }
  for (const old of olds.slice(news.length)) old.remove();
}

/**
 * Brings a part up to date, and keeps what was open and the link that had the focus.
 * @param {Element} part
 * @param {Element} fresh
 */
function update(part, fresh) {
  const links = () => [...part.querySelectorAll("a")];
  const focused = links().find((link) => link === document.activeElement);
  const position = focused ? links().indexOf(focused) : -1;
  mend(part, fresh);
  if (!focused || focused.isConnected) return;
  (links().find((link) => link.href === focused.href) ?? links()[position])?.focus({ preventScroll: true });
}

/** @param {ParentNode} within */
const rowsOf = (within) => [...within.querySelectorAll("[data-live] a.row")].map((row) => row.getAttribute("href"));

/**
 * While a list is pointed at nothing moves, and the rows that have left it are only marked. Says whether there is news.
 * @param {Document} fresh
 */
function markGone(fresh) {
  const rows = rowsOf(fresh);
  for (const row of document.querySelectorAll("[data-live] a.row")) {
    row.classList.toggle("gone", !rows.includes(row.getAttribute("href")));
  }
  return rows.join() !== rowsOf(document).join();
}

/** @param {Document} fresh */
function show(fresh) {
  localize(fresh);
  for (const details of document.querySelectorAll("[data-live] details[id]")) {
    fresh.getElementById(details.id)?.toggleAttribute("open", details.hasAttribute("open"));
  }
  const isPointing =
    document.querySelector("[data-live] :is(.rows, tbody):hover") && matchMedia("(hover: hover)").matches;
  let isHeld = (isPointing || performance.now() - touchedAt < AFTER_TOUCH_MS) && markGone(fresh);
  const selection = getSelection();
  for (const part of isHeld ? [] : document.querySelectorAll("[data-live]")) {
    const replacement = fresh.getElementById(part.id);
    if (!replacement) continue;
    if (selection?.isCollapsed === false && selection.containsNode(part, true))
      isHeld ||= !part.isEqualNode(replacement);
    else update(part, replacement);
  }
  document.getElementById("held")?.toggleAttribute("hidden", !isHeld);
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(REFRESH_TIMEOUT_MS) }).catch(() => null);
  // Whoever has lost the right to see the page must not go on reading it.
  if (response && (response.redirected || [401, 403, 404].includes(response.status))) {
    // A form on its way may be what has removed the page, and a reload would cut off its answer.
    if (performance.now() - submittedAt < REFRESH_TIMEOUT_MS) return;
    keepTyped();
    location.reload();
    return;
  }
  document.getElementById("offline")?.toggleAttribute("hidden", response?.ok === true);
  if (response?.ok) show(new DOMParser().parseFromString(await response.text(), "text/html"));
}

async function keepLive() {
  for (;;) {
    // A page without live parts still finds out that its session has ended.
    const live = document.querySelector("[data-live]");
    const seconds = live ? Number(live.getAttribute("data-live")) || DEFAULT_SECONDS : 60;
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    if (!document.hidden) await refresh().catch(() => {});
  }
}

localize(document);
if (document.querySelector(".who") && !document.querySelector("[data-locked-out]")) void keepLive();
