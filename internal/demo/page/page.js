// @ts-check
// Keeps the pull request fresh, and sends the form without leaving the page.

const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const box = /** @type {HTMLTextAreaElement} */ (document.getElementById("body"));
const timeline = /** @type {HTMLElement} */ (document.getElementById("timeline"));
const problem = /** @type {HTMLElement} */ (document.getElementById("problem"));
const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));

/** What the server last sent for each part, so that a part at rest keeps its selection.
 * @type {Map<string, string>} */
const sent = new Map([...document.querySelectorAll("main [id]")].map((part) => [part.id, part.innerHTML]));

/** Whether new entries are scrolled into view. That holds from sending the form until the reader scrolls or it fails. */
let following = false;
let sending = false;

/** Gives a part its fresh content, with the folds as the reader left them.
 * @param {Element} part
 * @param {Element} fresh
 * @returns {void} */
function renew(part, fresh) {
  const folds = new Map([...part.querySelectorAll("details")].map((fold) => [fold.textContent, fold.open]));
  for (const fold of fresh.querySelectorAll("details")) {
    fold.open = folds.get(fold.textContent) ?? fold.open;
  }
  part.replaceChildren(...fresh.childNodes);
}

/** @returns {Promise<void>} */
async function refresh() {
  const response = await fetch("live");
  if (!response.ok) {
    throw new Error(response.statusText);
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  let changed = false;
  for (const fresh of page.querySelectorAll("body > :not(#timeline), #timeline > *")) {
    if (sent.get(fresh.id) === fresh.innerHTML) {
      continue;
    }
    sent.set(fresh.id, fresh.innerHTML);
    changed = true;
    const part = document.getElementById(fresh.id);
    if (part) {
      renew(part, fresh);
    } else {
      timeline.append(fresh);
    }
  }
  if (changed && following) {
    timeline.lastElementChild?.scrollIntoView({ block: "nearest" });
  }
}

/** @returns {Promise<void>} */
async function keepFresh() {
  offline.textContent = await refresh().then(() => "", () => "The demo does not answer. It may have been stopped.");
  setTimeout(keepFresh, 500);
}

/** Says why the form had no effect, and keeps that in view. On a phone its place may be off the screen.
 * @param {string} reason
 * @returns {void} */
function showProblem(reason) {
  following = false;
  problem.textContent = reason;
  problem.scrollIntoView({ block: "nearest" });
}

/** @param {SubmitEvent} event
 * @returns {Promise<void>} */
async function submit(event) {
  event.preventDefault();
  if (sending) {
    return;
  }
  const [otherAction, typed] = [event.submitter?.getAttribute("formaction"), box.value];
  sending = following = true;
  try {
    const response = await fetch(otherAction ?? form.action, { method: "POST", body: new FormData(form) });
    if (!response.ok) {
      showProblem(await response.text());
      return;
    }
    problem.textContent = "";
    if (!otherAction && box.value === typed) {
      box.value = "";
    }
  } catch {
    showProblem("That could not be sent.");
  } finally {
    sending = false;
  }
}

form.addEventListener("submit", submit);
form.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target instanceof HTMLButtonElement) { // the second half of a double click
    event.preventDefault();
  }
});
for (const gesture of ["wheel", "pointerdown", "keydown"]) {
  document.addEventListener(gesture, (event) => { following &&= event.target instanceof HTMLButtonElement; }, { passive: true });
}
setTimeout(keepFresh, 500);
