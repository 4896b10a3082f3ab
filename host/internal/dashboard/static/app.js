// The dashboard's only script. Pages are rendered on the server; this posts
// their forms, shows progress and questions, and swaps in fresh parts.
// docs/dashboard.md describes the attributes that it acts on.

const one = (selector, root = document) => root.querySelector(selector);
const gone = "plugdeck does not answer. Is it still running?";

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// shown is the query that the page was last rendered for.
let shown = location.search;
function move(method, url) {
  history[method](null, "", url);
  shown = location.search;
}

let toastTimer;
function toast(message) {
  const box = one("#frame-toast");
  box.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), 4000 + 50 * message.length);
}

// Questions wait their turn, so that one yes never answers two.
let asking = Promise.resolve();
function ask(message) {
  return (asking = asking.then(() => {
    const dialog = one("#frame-dialog");
    one("#frame-question").textContent = message;
    dialog.returnValue = "";
    dialog.showModal();
    return new Promise((resolve) =>
      dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
  }));
}

async function load(url, signal) {
  const response = await fetch(url, { signal });
  if (!response.headers.get("Content-Type")?.startsWith("text/html")) throw new Error(await response.text());
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// swap replaces parts of this page with those of a fresh copy, and keeps the reader's place.
function swap(page, selector) {
  const focused = document.activeElement?.id;
  for (const part of selector.split(",")) {
    const [old, fresh] = [one(part), one(part, page)];
    if (!old) continue;
    if (!fresh) {
      const error = one("#frame-error", page);
      old.replaceChildren(...(error ? [error.cloneNode(true)] : []));
      old.removeAttribute("data-poll");
      continue;
    }
    for (const details of old.querySelectorAll("details[id][open]")) {
      one("#" + CSS.escape(details.id), fresh)?.setAttribute("open", "");
    }
    if (part === "main" || !old.isEqualNode(fresh)) old.replaceWith(fresh);
  }
  if (focused && document.activeElement === document.body) document.getElementById(focused)?.focus({ preventScroll: true });
  for (const part of document.querySelectorAll("[data-follow]")) part.scrollTop = part.scrollHeight;
  poll();
}

let pollTimer;
function poll() {
  clearTimeout(pollTimer);
  const parts = [...document.querySelectorAll("[id][data-poll]")];
  if (!parts.length) return;
  pollTimer = setTimeout(async () => {
    const url = location.href;
    try {
      const page = document.hidden ? null : await load(url);
      if (page && url === location.href) swap(page, parts.map((part) => "#" + CSS.escape(part.id)).join());
      else poll();
    } catch {
      toast(gone);
    }
  }, Math.max(200, Math.min(...parts.map((part) => Number(part.dataset.poll) || 1000))));
}

// watch keeps parts fresh until stop is signalled.
async function watch(selector, stop) {
  while (!stop.aborted) {
    await new Promise((resolve) => setTimeout(resolve, 400));
    const page = stop.aborted ? null : await load(location.href).catch(() => null);
    if (page && !stop.aborted) swap(page, selector);
  }
}

async function* events(response) {
  if (!response.ok) throw new Error(await response.text());
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", piece; !(piece = await reader.read()).done; ) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

function busy(form, cancel) {
  const bar = document.createElement("progress");
  const text = element("span", "grow muted", "Working…");
  const stop = Object.assign(element("button", "small", "Stop"), { type: "button", onclick: cancel });
  const row = element("div", "working row");
  row.append(bar, text, stop);
  const late = setTimeout(() => report(form, row), 250);
  form.setAttribute("aria-busy", "true");
  return {
    show({ done = 0, total, message }) {
      if (total) Object.assign(bar, { max: total, value: done });
      else bar.removeAttribute("value");
      if (message) text.textContent = message;
    },
    end() {
      clearTimeout(late);
      row.remove();
      form.removeAttribute("aria-busy");
    },
  };
}

// report shows a box in the form, or under the table row that holds it.
function report(form, box) {
  const row = form.closest("tr");
  if (!row) return form.append(box);
  let below = row.nextElementSibling;
  if (!below?.classList.contains("report")) {
    below = element("tr", "report");
    below.insertCell().colSpan = row.cells.length;
    row.after(below);
  }
  below.cells[0].append(box);
}

async function finish(form, setting, url, { message, html, query }) {
  if (html) {
    let target = setting("target") && one(setting("target"));
    if (!target) {
      if (!form.nextElementSibling?.classList.contains("result")) form.after(element("div", "result"));
      target = form.nextElementSibling;
    }
    target.innerHTML = html;
    target.scrollIntoView({ block: "nearest" });
    poll();
  } else {
    if (query !== undefined) url.search = query;
    const page = await load(url);
    const moved = url.href !== location.href;
    if (moved) move("pushState", url);
    swap(page, "main,#frame-nav");
    if (moved) scrollTo(0, 0);
    if (document.activeElement === document.body) one("main").focus({ preventScroll: true });
  }
  if (message) toast(message);
}

async function post(form, button) {
  const setting = (name) => button?.dataset[name] ?? form.getAttribute("data-" + name);
  if (form.hasAttribute("aria-busy") || (setting("confirm") && !(await ask(setting("confirm"))))) return;
  // A field named "action" hides the form's own property.
  const url = new URL(form.getAttribute("action") ?? location.href, location.href);
  const body = new URLSearchParams(new FormData(form, button));
  if (button?.name) body.set(button.name, button.value);
  document.querySelectorAll(".notice.failure").forEach((old) => old.remove());

  const request = new AbortController();
  const watching = new AbortController();
  const working = busy(form, () => request.abort());
  if (setting("watch")) watch(setting("watch"), watching.signal);
  try {
    let last = { kind: "error", message: gone };
    let declined = false;
    for await (const event of events(await fetch(url, { method: "POST", body, signal: request.signal }))) {
      if (event.kind === "progress") working.show(event);
      else if (event.kind !== "question") last = event;
      else {
        const answer = (await ask(event.message)) ? "yes" : "no";
        declined ||= answer === "no";
        await fetch("/_/answer", { method: "POST", body: new URLSearchParams({ id: event.id, answer }) });
      }
    }
    watching.abort();
    if (last.kind === "error" && declined) return toast("Cancelled.");
    if (last.kind === "error") throw new Error(last.message);
    await finish(form, setting, url, last);
  } catch (error) {
    const text = request.signal.aborted ? "Stopped." : error instanceof TypeError ? gone : error.message;
    const box = element("p", "notice bad failure", text);
    box.setAttribute("role", "alert");
    if (form.isConnected) report(form, box);
    else one("main > header").after(box);
    box.scrollIntoView({ block: "nearest" });
  } finally {
    watching.abort();
    working.end();
  }
}

let typing, searching;
async function search(form) {
  clearTimeout(typing);
  searching?.abort();
  const { signal } = (searching = new AbortController());
  const url = new URL(form.getAttribute("action") ?? location.pathname, location.href);
  url.search = new URLSearchParams(new FormData(form));
  try {
    const page = await load(url, signal);
    move("replaceState", url);
    swap(page, form.getAttribute("data-live"));
  } catch {
    if (!signal.aborted) toast(gone);
  }
}

// By the second click of a double click, another row's button may be under the pointer.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  const posts = form.getAttribute("method")?.toLowerCase() === "post";
  if (!posts && !form.hasAttribute("data-live")) return;
  event.preventDefault();
  if (posts) post(form, event.submitter);
  else search(form);
});

document.addEventListener("input", ({ target }) => {
  if (!target.form?.hasAttribute("data-live")) return;
  clearTimeout(typing);
  typing = setTimeout(search, 150, target.form);
});

document.addEventListener("change", ({ target }) => {
  if (target.hasAttribute("data-submit")) target.form.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) {
    event.target.form?.requestSubmit(one("button.primary", event.target.form));
  } else if (event.key === "/" && !event.target.matches("input, textarea, select") && one("input[type=search]")) {
    event.preventDefault();
    one("input[type=search]").focus();
  }
});

addEventListener("popstate", () => location.search !== shown && location.reload());

// Leaving the page would stop an action that is still running, or lose what was typed in a text area.
addEventListener("beforeunload", (event) => {
  const edited = [...document.querySelectorAll("form[method=post] textarea")].some((area) => area.value !== area.defaultValue);
  if (edited || one(".working")) event.preventDefault();
});

const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  move("replaceState", address);
}
poll();
