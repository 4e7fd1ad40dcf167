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
 * @returns {boolean} whether the part is now fresh */
function renew(part, fresh) {
  const [selection, same] = [getSelection(), sent.get(part.id) === fresh.innerHTML];
  if (same || (selection && !selection.isCollapsed && selection.containsNode(part, true))) {
    return same;
  }
  sent.set(part.id, fresh.innerHTML);
  const folds = new Map([...part.querySelectorAll("details")].map((fold) => [fold.id, fold.open]));
  for (const fold of fresh.querySelectorAll("details")) {
    fold.open = folds.get(fold.id) ?? fold.open;
  }
  const active = document.activeElement;
  const focused = active && active !== part && part.contains(active) ? nameOf(active) : "";
  const target = part.querySelector(":target, .target"); // a new element is never the address's target
  part.replaceChildren(...fresh.childNodes);
  if (target) {
    document.getElementById(target.id)?.classList.add("target");
  }
  if (focused) {
    const stops = /** @type {NodeListOf<HTMLElement>} */ (part.querySelectorAll("a, summary, [tabindex]"));
    [...stops].find((stop) => nameOf(stop) === focused)?.focus({ preventScroll: true });
  }
  return true;
}

/** Moves on from an address that has come to show another page, as the root does when a project is added.
 * @returns {void} */
function leave() {
  const own = new URL(`${document.body.dataset.project}${location.search}`, location.href);
  if (document.body.classList.contains("grid") && own.pathname !== location.pathname) {
    location.replace(own);
  } else {
    location.reload();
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
    if (page.body.className !== document.body.className || page.body.dataset.project !== document.body.dataset.project) {
      leave();
      return;
    }
    const behind = [...page.querySelectorAll("[data-live]")].filter((fresh) => {
      const part = document.getElementById(fresh.id);
      return part && !renew(part, fresh);
    });
    [lastFresh, notice.textContent] = [new Date(), behind.length ? "This is out of date. Clear the selection to renew it." : ""];
  } catch {
    notice.textContent = `This page cannot be renewed. It is as of ${lastFresh.toLocaleTimeString()}.`;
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
  addEventListener("pageshow", (event) => {
    if (event.persisted) { // Back has brought the page out of the browser's cache, with what was last typed into it
      /** @type {HTMLFormElement | null} */ (document.querySelector("form.filters"))?.reset();
    }
  });
  setTimeout(keepFresh, every);
}
