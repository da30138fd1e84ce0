// What every script shares. Text from the server goes into the page only as text.

const TOAST_MS = 6000;
export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// `api` is a method and a path. A refusal is thrown as the API's error.
export async function request(api, body, version) {
  const [method, path] = api.split(" "), url = new URL(`/api/v1${path}`, location);
  if (version) url.searchParams.set("version", version);
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": $("meta[name=csrf]").content };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The console cannot be reached. Try again.");
  });
  if (response.ok) return response;
  throw (await response.json().catch(() => null))?.error ?? new Error("The console failed. See its log.");
}

export async function call(...what) {
  const response = await request(...what);
  return response.status === 204 ? {} : response.json();
}

export function toast(text, tone = "") {
  const line = Object.assign($("#toast"), { textContent: text, className: tone });
  clearTimeout(line.timer);
  line.timer = setTimeout(() => line.replaceChildren(), TOAST_MS);
}

export function tell(form, text, tone) {
  const line = Object.assign(element("p", `notice ${tone}`, text), { role: "alert" }), buttons = $(".end", form);
  if (buttons) buttons.before(line);
  else form.append(line);
}

export function fill(panel, values) {
  for (const slot of $$("[data-field]", panel)) {
    const value = values[slot.dataset.field];
    slot.hidden = !value;
    if (value) slot[{ IMG: "src", A: "href" }[slot.tagName] ?? "textContent"] = value;
  }
  for (const part of $$("[data-if]", panel)) part.hidden = !values[part.dataset.if];
  panel.hidden = false;
}

// Takes someone else's changes into a form, but for the fields that were changed here too, and says which.
function merge(form, fresh) {
  const key = (input) => input.type === "checkbox" ? `${input.name}=${input.value}` : input.name;
  const theirs = new Map($$("input[name]", fresh).map((input) => [key(input), input])), changes = [];
  for (const input of $$("input[name]", form)) {
    const other = theirs.get(key(input)), ticked = input.type === "checkbox";
    const [stored, shown] = ticked ? ["defaultChecked", "checked"] : ["defaultValue", "value"];
    if (!other || other[stored] === input[stored]) continue;
    const untouched = input[shown] === input[stored];
    input[stored] = other[stored];
    if (untouched) Object.assign(input, { type: other.type, [shown]: other[stored] });
    const now = ticked ? (other.defaultChecked ? "ticked" : "not ticked") : `“${other.defaultValue}”`;
    changes.push(`${input.closest("label").textContent.trim()} is now ${now}${untouched ? "" : ", and yours is kept above"}`);
  }
  if (changes.length) tell(form, `Changed by someone else: ${changes.join("; ")}.`, "warn");
}

// Brings the parts marked `data-fresh` up to date, with the versions on which edits are made.
// A part that has not changed keeps its focus and its input.
const drawn = new Map($$("[data-fresh]").map((part) => [part.id, part.innerHTML]));
let refreshes = 0;
export async function refresh() {
  const turn = ++refreshes, response = await fetch(location.href);
  if (response.redirected) return location.assign(response.url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error("This page could not be brought up to date. Load it again.");
  if (turn !== refreshes) return;
  if ($$("[data-fresh]", page).length !== drawn.size) return location.reload();
  for (const part of $$("[data-fresh], [data-merge], [id][data-version]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh) continue;
    Object.assign(part.dataset, fresh.dataset);
    if ("merge" in part.dataset) merge(part, fresh);
    if (!drawn.has(part.id) || fresh.innerHTML === drawn.get(part.id)) continue;
    const focused = $$("a, button, input", part).indexOf(document.activeElement);
    drawn.set(part.id, fresh.innerHTML);
    part.className = fresh.className;
    part.replaceChildren(...fresh.childNodes);
    $$("a, button, input", part)[focused]?.focus({ preventScroll: true });
    part.dispatchEvent(new Event("redrawn"));
  }
}
