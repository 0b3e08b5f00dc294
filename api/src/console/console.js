// Keeps the parts of a page that are marked `data-live` current, and lets a list be worked from the keyboard.
// Every page and form works without it.

const DEFAULT_SECONDS = 2;
const REFRESH_TIMEOUT_MS = 15_000;
// Longer than an impatient second click takes, and short enough to try again after a request that hung.
const RESUBMIT_MS = 5_000;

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
  for (const details of part.querySelectorAll("details[id]")) {
    fresh.querySelector(`#${details.id}`)?.toggleAttribute("open", details.hasAttribute("open"));
  }
  const links = () => [...part.querySelectorAll("a")];
  const focused = links().find((link) => link === document.activeElement);
  const position = focused ? links().indexOf(focused) : -1;
  mend(part, fresh);
  if (!focused || focused.isConnected) return;
  (links().find((link) => link.href === focused.href) ?? links()[position])?.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(REFRESH_TIMEOUT_MS) }).catch(() => null);
  if (response?.redirected) {
    location.assign(response.url);
    return;
  }
  document.getElementById("offline")?.toggleAttribute("hidden", response?.ok === true);
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const replacement = fresh.getElementById(part.id);
    if (replacement) update(part, replacement);
  }
}

/** @param {number} seconds */
async function keepLive(seconds) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    if (!document.hidden && getSelection()?.isCollapsed !== false) await refresh().catch(() => {});
  }
}

/** No key decides anything: a decision always takes a look and a click. */
document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const rows = [...document.querySelectorAll("a.row")];
  const current = document.activeElement ? rows.indexOf(document.activeElement) : -1;
  const targets = {
    j: rows[Math.min(current + 1, rows.length - 1)],
    k: rows[Math.max(current - 1, 0)],
    "/": document.querySelector(".filters :is(select, input:not([type=hidden]))"),
  };
  const target = Object.entries(targets).find(([key]) => key === event.key)?.[1];
  if (target instanceof HTMLElement) {
    event.preventDefault();
    target.focus();
  }
});

// The second click of a double click would be told that the review is already decided, or would fork twice.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => form.removeAttribute("aria-busy"), RESUBMIT_MS);
});

const live = document.querySelector("[data-live]");
if (live) void keepLive(Number(live.getAttribute("data-live")) || DEFAULT_SECONDS);
