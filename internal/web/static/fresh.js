// @ts-check
// Keeps the parts marked data-live fresh, without moving the reader's focus, folds or selection.

const every = 5000;
const control = /** @type {HTMLElement} */ (document.getElementById("fresh"));
const wanted = /** @type {HTMLInputElement} */ (control.querySelector("input"));
const notice = /** @type {HTMLElement} */ (document.getElementById("stale"));

/** What the server last sent for each part.
 * @type {Map<string, string>} */
const sent = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));

/** Names an element in a way that survives a new rendering.
 * @param {Element} element
 * @returns {string} */
function nameOf(element) {
  return [element.tagName, element.getAttribute("href"), element.closest("[id]")?.id, element.getAttribute("tabindex")].join(" ");
}

/** @param {Element} part
 * @param {Element} fresh
 * @returns {void} */
function renew(part, fresh) {
  const selection = getSelection();
  if (sent.get(part.id) === fresh.innerHTML || (selection && !selection.isCollapsed && selection.containsNode(part, true))) {
    return;
  }
  sent.set(part.id, fresh.innerHTML);
  const folds = new Map([...part.querySelectorAll("details")].map((fold) => [fold.id, fold.open]));
  for (const fold of fresh.querySelectorAll("details")) {
    fold.open = folds.get(fold.id) ?? fold.open;
  }
  const active = document.activeElement;
  const focused = active && active !== part && part.contains(active) ? nameOf(active) : "";
  part.replaceChildren(...fresh.childNodes);
  if (focused) {
    const stops = /** @type {NodeListOf<HTMLElement>} */ (part.querySelectorAll("a, summary, [tabindex]"));
    [...stops].find((stop) => nameOf(stop) === focused)?.focus({ preventScroll: true });
  }
}

let lastFresh = new Date();

/** @returns {Promise<void>} */
async function refresh() {
  if (!wanted.checked || document.hidden) {
    return;
  }
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(2 * every) });
    if (!response.ok) {
      throw new Error(response.statusText);
    }
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const fresh of page.querySelectorAll("[data-live]")) {
      const part = document.getElementById(fresh.id);
      if (part) {
        renew(part, fresh);
      }
    }
    [lastFresh, notice.textContent] = [new Date(), ""];
  } catch {
    notice.textContent = `ci-bot does not answer. This is as of ${lastFresh.toLocaleTimeString()}.`;
  }
}

/** @returns {Promise<void>} */
async function keepFresh() {
  await refresh();
  setTimeout(keepFresh, every);
}

if (!document.getElementById("refusal")) {
  control.hidden = false;
  control.addEventListener("change", refresh);
  document.addEventListener("visibilitychange", refresh);
  setTimeout(keepFresh, every);
}
