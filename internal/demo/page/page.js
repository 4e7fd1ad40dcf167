// @ts-check

/** What the server last sent for each part, so that a part at rest keeps its selection and open folds.
 * @type {Map<string, string>} */
const shown = new Map();

/** @returns {Promise<void>} */
async function refresh() {
  const response = await fetch("live");
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of [...fresh.body.children]) {
    if (shown.get(part.id) !== part.innerHTML) {
      shown.set(part.id, part.innerHTML);
      document.getElementById(part.id)?.replaceWith(part);
    }
  }
}

/** @param {SubmitEvent} event
 * @returns {Promise<void>} */
async function submit(event) {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  await fetch(event.submitter?.getAttribute("formaction") ?? form.action, { method: "POST", body: new FormData(form) });
  await refresh();
  document.querySelector("#comments article:last-child")?.scrollIntoView({ block: "center" });
}

document.addEventListener("submit", submit);
setInterval(refresh, 500);
