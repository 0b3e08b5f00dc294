// Keeps what was typed through a lost session, uploads files, and takes the reader to what was refused.

// Longer than an impatient second click takes, and short enough to try again after a request that hung.
const RESUBMIT_MS = 5_000;
const TYPED = "leasehold typed";

const controls = () =>
  [...document.querySelectorAll("main form[method=post] :is(input, textarea, select)[name]")].flatMap((control) =>
    (control instanceof HTMLInputElement && control.type === "text") ||
    control instanceof HTMLTextAreaElement ||
    control instanceof HTMLSelectElement
      ? [control]
      : [],
  );
const user = () => document.querySelector(".who span")?.textContent;

/** It stays in this tab, and only until the next page that is not the one for signing in. */
export function keepTyped() {
  const values = controls().map((control) => [control.name, control.value]);
  sessionStorage.setItem(TYPED, JSON.stringify({ page: location.pathname + location.search, user: user(), values }));
}

function restoreTyped() {
  const kept = JSON.parse(sessionStorage.getItem(TYPED) ?? "null");
  if (kept && document.getElementById("sign-in")) {
    return sessionStorage.setItem(TYPED, JSON.stringify({ ...kept, wasSignedOut: true }));
  }
  sessionStorage.removeItem(TYPED);
  if (!kept?.wasSignedOut || kept.page !== location.pathname + location.search || kept.user !== user()) return;
  for (const [index, control] of controls().entries()) {
    const [name, value] = kept.values[index] ?? [];
    if (name !== control.name || value === control.value) continue;
    control.value = value;
    control.closest("details")?.setAttribute("open", "");
  }
}

/** @param {HTMLInputElement} picker */
async function upload(picker) {
  const [file, field] = [picker.files?.[0], picker.previousElementSibling];
  if (!file || !(field instanceof HTMLInputElement)) return;
  field.setCustomValidity("The file is still on its way.");
  const token = new FormData(picker.form ?? undefined).get("csrf");
  const headers = { "content-type": file.type || "application/octet-stream", "leasehold-csrf": String(token) };
  const address = new URL(`files?name=${encodeURIComponent(file.name)}`, import.meta.url);
  const reply = await fetch(address, { method: "POST", headers, body: file })
    .then((response) => response.json())
    .catch(() => ({ detail: "The file could not be sent. Pick it again." }));
  field.value = reply.id ?? "";
  field.setCustomValidity(reply.id ? "" : reply.detail);
  field.reportValidity();
  field.setCustomValidity("");
}

/** @param {HTMLElement} button */
function addItem(button) {
  const [list, last] = [button.dataset.adds, button.previousElementSibling];
  const name = last?.querySelector("[name]")?.getAttribute("name");
  const copy = last?.cloneNode(true);
  if (!list || !name || !(copy instanceof Element)) return;
  const index = Number.parseInt(name.slice(list.length + 1), 10);
  for (const error of copy.querySelectorAll(".error")) error.remove();
  for (const part of copy.querySelectorAll("[name], [data-adds]")) {
    const key = part.hasAttribute("name") ? "name" : "data-adds";
    part.setAttribute(key, String(part.getAttribute(key)).replace(`${list}.${index}`, `${list}.${index + 1}`));
    part.removeAttribute("aria-invalid");
    part.removeAttribute("aria-describedby");
    if (key === "name" && "value" in part) part.value = "";
  }
  copy.querySelector("bdi")?.replaceChildren(`Item ${index + 2}`);
  button.before(copy);
  const first = copy.querySelector("[name]");
  if (first instanceof HTMLElement) first.focus();
}

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLInputElement && target.hasAttribute("data-fills")) void upload(target);
  if (target instanceof HTMLSelectElement && target.hasAttribute("data-submits")) target.form?.submit();
});

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.hasAttribute("data-adds")) addItem(target);
});

// The second click of a double click would fork twice.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  if (form.closest("main") && user()) keepTyped();
  form.ariaBusy = "true";
  setTimeout(() => form.removeAttribute("aria-busy"), RESUBMIT_MS);
});

document.documentElement.classList.add("scripted");
restoreTyped();
document.querySelector("input[name=zone]")?.setAttribute("value", Intl.DateTimeFormat().resolvedOptions().timeZone);
const refused = document.querySelector("[aria-invalid]") ?? document.getElementById("refusal");
if (refused instanceof HTMLElement) refused.focus();
// A page that answers a form becomes an ordinary one, so that going back to it or reloading it sends nothing again.
history.replaceState(null, "", document.querySelector("[data-address]")?.getAttribute("href") ?? location.href);
