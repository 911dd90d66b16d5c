// Keeps the page in step with the run, fetches folded parts and sends answers.
// All markup comes from the server, which has escaped it.

const POLL_MS = 1000;
/** How long a question that has just appeared ignores clicks, which were meant for what it replaced. */
const SETTLE_MS = 600;

/** @type {WeakMap<Element, string>} The markup that each element came as. */
const sources = new WeakMap();
let version = "";
/** Each refresh waits for the one before, so that an older page never replaces a newer one. */
let refreshing = Promise.resolve();

/** @param {Element} element */
function remember(element) {
  if (element.hasAttribute("data-patch")) [...element.children].forEach(remember);
  else sources.set(element, element.outerHTML);
}

/**
 * Makes the children of `shown` those of `fresh`, and leaves alone the ones that have not changed.
 * @param {Element} shown
 * @param {Element} fresh
 */
function patch(shown, fresh) {
  const wanted = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...shown.children]) if (!wanted.has(child.id)) child.remove();
  const known = new Map([...shown.children].map((child) => [child.id, child]));
  let next = shown.firstElementChild;
  for (const child of [...fresh.children]) {
    const old = known.get(child.id);
    if (old && old === next) next = old.nextElementSibling;
    else if (old) shown.insertBefore(old, next);

    if (old?.hasAttribute("data-patch")) patch(old, child);
    else if (!old || sources.get(old) !== child.outerHTML) {
      remember(child);
      if (old) replace(old, child);
      else shown.insertBefore(child, next);
      if (child.id === "gate") settle(child);
    }
  }
}

/**
 * Replaces an element, and keeps what the reader has opened, typed and focused in it.
 * @param {Element} old
 * @param {Element} fresh
 */
function replace(old, fresh) {
  if (old instanceof HTMLDetailsElement && fresh instanceof HTMLDetailsElement)
    fresh.open = old.open;
  for (const selector of ["textarea", "#refusal"]) {
    const kept = old.querySelector(selector);
    if (kept) fresh.querySelector(selector)?.replaceWith(kept.cloneNode(true));
  }
  const controls = "a[href], summary, textarea";
  const focused = [...old.querySelectorAll(controls)].findIndex((c) => c.matches(":focus"));
  old.replaceWith(fresh);
  const control = fresh.querySelectorAll(controls)[focused];
  if (control instanceof HTMLElement) control.focus({ preventScroll: true });
}

/** @param {Element} gate */
function settle(gate) {
  const buttons = [...gate.querySelectorAll("button")];
  for (const button of buttons) button.disabled = true;
  setTimeout(() => {
    for (const button of buttons) button.disabled = false;
  }, SETTLE_MS);
}

async function update() {
  const response = await fetch(location.href, { headers: { "If-None-Match": version } });
  if (response.status === 304) return;
  if (!response.ok) throw new Error(await response.text());
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  version = response.headers.get("ETag") ?? "";
  document.title = fresh.title;
  patch(find(document, "main"), find(fresh, "main"));
}

function refresh() {
  const offline = find(document, "#offline");
  refreshing = refreshing.then(update).then(
    () => offline.setAttribute("hidden", ""),
    () => offline.removeAttribute("hidden"),
  );
  return refreshing;
}

/** @param {Event} event */
async function unfold({ target }) {
  if (!(target instanceof HTMLDetailsElement && target.open && target.dataset.part)) return;
  const body = find(target, ".part");
  if (body.childElementCount > 0) return;
  try {
    const response = await fetch(target.dataset.part);
    body[response.ok ? "innerHTML" : "textContent"] = await response.text();
  } catch (error) {
    body.textContent = String(error);
  }
}

/** @param {SubmitEvent} event */
async function answer(event) {
  event.preventDefault();
  const { target: form, submitter } = event;
  if (!(form instanceof HTMLFormElement)) return;
  if (submitter?.dataset.confirm && !confirm(submitter.dataset.confirm)) return;
  const body = new URLSearchParams();
  for (const [name, value] of new FormData(form, submitter)) body.append(name, String(value));
  form.inert = true;
  const refusal = await fetch(form.action, { method: "POST", body }).then(
    (response) => (response.ok ? "" : response.text()),
    String,
  );
  form.inert = false;
  find(form, "#refusal").textContent = refusal;
  if (refusal) form.querySelector("textarea")?.focus();
  else form.reset();
  await refresh();
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
function find(parent, selector) {
  const element = parent.querySelector(selector);
  if (!element) throw new Error(`the page has no ${selector}`);
  return element;
}

remember(find(document, "main"));
document.addEventListener("toggle", unfold, true);
document.addEventListener("submit", answer);
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  await refresh();
}
