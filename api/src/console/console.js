// Lets the console be worked from the keyboard, and leads back to a list as it was filtered.
// Every page and form works without any script.

import "./forms.js";
import "./live.js";

const LAST_LIST = "leasehold tasks";

/** No key decides anything: a decision always takes a look and a click. */
document.addEventListener("keydown", (event) => {
  const menu = document.querySelector(".menu[open]");
  if (event.key === "Escape" && menu) {
    menu.removeAttribute("open");
    menu.querySelector("summary")?.focus();
  }
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const rows = [...document.querySelectorAll("a.row")];
  const current = document.activeElement ? rows.indexOf(document.activeElement) : -1;
  const targets = {
    j: rows[Math.min(current + 1, rows.length - 1)],
    k: rows[Math.max(current - 1, 0)],
    "/": document.querySelector(".search input"),
  };
  const target = Object.entries(targets).find(([key]) => key === event.key)?.[1];
  if (target instanceof HTMLElement) {
    event.preventDefault();
    target.focus();
  }
});

if (document.querySelector("[data-remembered]")) sessionStorage.setItem(LAST_LIST, location.search);
for (const link of document.querySelectorAll("a[data-back]")) {
  if (link instanceof HTMLAnchorElement) link.search = sessionStorage.getItem(LAST_LIST) ?? "";
}
