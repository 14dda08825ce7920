// Every page works without this. It adds the live slider and search, and two keys.
let pending;

// Draws the parts marked data-live anew. If that fails, `plainly` asks as a page without script.
async function redraw(address, options, plainly) {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  const parts = document.querySelectorAll("[data-live]");
  for (const part of parts) part.ariaBusy = "true";
  try {
    const response = await fetch(address, { ...options, signal });
    if (!response.ok) return plainly();
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const { id } of document.querySelectorAll("details[id][open]")) {
      page.getElementById(id)?.setAttribute("open", "");
    }
    const focused = document.activeElement.closest("details[id]")?.id;
    for (const part of parts) {
      part.replaceChildren(...page.getElementById(part.id).childNodes);
      part.ariaBusy = "false";
    }
    document.getElementById(focused)?.firstElementChild.focus();
    history.replaceState(null, "", address);
  } catch {
    if (!signal.aborted) plainly();
  }
}

// Leaving the page ends a request, and that is no failure.
addEventListener("beforeunload", () => pending?.abort());

const finder = document.getElementById("finder");
let timer;

function find() {
  const fields = new URLSearchParams([...new FormData(finder)].filter(([, value]) => value));
  if (fields.get("at") === finder.elements.at.max) fields.delete("at");
  const address = finder.action + (fields.size ? `?${fields}` : "");
  redraw(address, {}, () => location.assign(address));
}

finder?.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(find, 120);
});
finder?.addEventListener("submit", (event) => {
  event.preventDefault();
  find();
});

const slow = document.querySelector("[data-load]");
if (slow) {
  const body = new URLSearchParams(new FormData(slow));
  redraw(slow.action, { method: "POST", body }, () => slow.submit());
}

// On a narrow screen, the version that was asked about starts in view.
const graph = document.querySelector(".graph");
if (graph) graph.scrollLeft = (graph.scrollWidth - graph.clientWidth) / 2;

// Typing a new value chooses it.
document.addEventListener("input", ({ target }) => {
  const choice = target.closest(".other")?.querySelector("[type=radio]");
  if (choice) choice.checked = true;
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("textarea, input:not([type=range], [type=radio])")) return;
  if (event.key === "/") {
    event.preventDefault();
    if (finder) finder.elements.q.select();
    else location.assign(`${document.querySelector(".brand").href}#q`);
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...document.querySelectorAll("[data-row]")].filter((row) => row.offsetParent);
    const at = rows.findLastIndex((row) => row.contains(document.activeElement));
    rows[Math.max(0, at + (event.key === "j" ? 1 : -1))]?.focus();
  }
});
