// Keeps the parts of a page that are marked `data-live` current, and lets a list be worked from the keyboard.
// Every page and form works without it.

const DEFAULT_SECONDS = 2;

/**
 * Replaces a part's content, and keeps what was open and what had the focus.
 * @param {Element} part
 * @param {Element} fresh
 */
function update(part, fresh) {
  for (const details of part.querySelectorAll("details[id]")) {
    fresh.querySelector(`#${details.id}`)?.toggleAttribute("open", details.hasAttribute("open"));
  }
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  if (part.innerHTML === fresh.innerHTML || focused?.matches("input, textarea, select")) return;
  const all = () => [...part.querySelectorAll("a, button, summary, [tabindex]")];
  const position = focused ? all().indexOf(focused) : -1;
  part.replaceChildren(...fresh.childNodes);
  if (!focused) return;
  const href = focused.getAttribute("href");
  const again = all().find((element) => href && element.getAttribute("href") === href) ?? all()[position];
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(location.href).catch(() => null);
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

const live = document.querySelector("[data-live]");
if (live) void keepLive(Number(live.getAttribute("data-live")) || DEFAULT_SECONDS);
