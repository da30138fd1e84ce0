// Sends each form with `data-api` to the API. Text from the server goes into the page only as text.

const PREVIEW_MS = 300, REFRESH_MS = 3000, REFRESH_PAUSE_MS = 500, TOAST_MS = 6000, LIVE_EVENTS = 15;
const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

async function call(api, body) {
  const [method, path] = api.split(" ");
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": $("meta[name=csrf]").content };
  const response = await fetch(`/api/v1${path}`, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The console cannot be reached. Try again.");
  });
  if (response.status === 204) return {};
  const answer = await response.json().catch(() => ({ error: { message: "The console failed. See its log." } }));
  if (!response.ok) throw answer.error;
  return answer;
}

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.indexOf(",") + 1));
    reader.onerror = () => reject(new Error("The file cannot be read. Choose it again."));
    reader.readAsDataURL(file);
  });
}

async function valuesOf(form) {
  const values = {};
  for (const input of $$("[name]", form)) {
    if ("list" in input.dataset) (values[input.name] ??= []).push(...(input.checked ? [input.value] : []));
    else if (input.type === "checkbox") values[input.name] = input.checked;
    else if (input.type === "file") values[input.name] = await base64(input.files[0]);
    else values[input.name] = input.value || null;
  }
  return values;
}

function toast(text, tone = "") {
  const line = Object.assign($("#toast"), { textContent: text, className: tone });
  clearTimeout(line.timer);
  line.timer = setTimeout(() => line.replaceChildren(), TOAST_MS);
}

function complain(form, error) {
  const inputs = $$("[name]:not([type=hidden])", form);
  const field = inputs.find((input) => input.name === error.field)
    ?? inputs.find((input) => input.type === "text" && input.value && error.cause?.includes(input.value));
  field?.setAttribute("aria-invalid", "true");
  field?.focus();
  if (form.matches(".act, .inline, .who")) return toast(error.message, "bad");
  form.append(Object.assign(element("p", "notice bad", error.message), { role: "alert" }));
}

function fill(panel, values) {
  for (const slot of $$("[data-field]", panel)) {
    const value = values[slot.dataset.field];
    slot.hidden = !value;
    if (value) slot[{ IMG: "src", A: "href" }[slot.tagName] ?? "textContent"] = value;
  }
  for (const part of $$("[data-if]", panel)) part.hidden = !values[part.dataset.if];
  panel.hidden = false;
}

// Brings the parts marked `data-fresh` up to date. One that has not changed keeps its focus and its input.
const drawn = new Map($$("[data-fresh]").map((part) => [part.id, part.innerHTML]));
async function refresh() {
  const response = await fetch(location.href);
  if (response.redirected) return location.assign(response.url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error("This page could not be brought up to date.");
  for (const part of $$("[data-fresh]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.innerHTML === drawn.get(part.id)) continue;
    drawn.set(part.id, fresh.innerHTML);
    part.replaceChildren(...fresh.childNodes);
  }
}

function addColumn(heading = "") {
  const row = $("#column").content.firstElementChild.cloneNode(true);
  $("input", row).value = heading;
  $("#columns").append(row);
}

let previewing = null;
const runs = {
  async enrol(form, values) {
    const { trait } = form.elements.reader.selectedOptions[0].dataset;
    const { enrolment, reader, touches } = await call(form.dataset.api, { ...values, trait });
    const say = (line, tone = "") => $("#news").append(element("li", tone, line));
    $("#news").replaceChildren();
    say(`Show the ${trait} at ${reader}: ${touches} times, and once more as a trial.`);
    for (;;) {
      const { news, done, glimpse } = await call("POST /enrolments/follow", { enrolment, reader });
      news.forEach((line) => say(line));
      fill($("#view"), glimpse ?? {});
      if (done) return say(`Enrolled from ${done.references} pictures. ${done.weakness ?? ""}`, "notice good");
      await sleep(PREVIEW_MS);
    }
  },

  async preview(form) {
    for (previewing = form; previewing === form && !document.hidden; await sleep(PREVIEW_MS)) {
      const { picture, guidance, quality } = await call(form.dataset.api);
      const rating = quality === null ? "" : `Quality ${Math.round(quality * 100)}%. `;
      if (previewing === form) fill($("#view"), { picture, guidance: rating + guidance });
    }
    $("#view").hidden = true;
  },

  async doctor(form) {
    const { items } = await call(form.dataset.api);
    const order = ["fail", "warn", "ok"];
    items.sort((one, other) => order.indexOf(one.status) - order.indexOf(other.status));
    $("#findings").replaceChildren(...items.map(({ check, status, detail, fix }) => element("li", "",
      element("span", "", element("strong", "", check), element("small", "", `${detail} ${fix}`)),
      element("span", `badge ${status}`, status))));
  },

  async import(form, values, button) {
    const pairs = $$("#columns .pair").map((row) => [$("input", row).value, $("select", row).value]);
    const columns = Object.fromEntries(pairs.filter(([heading]) => heading));
    const plan = await call(form.dataset.api, { ...values, columns, apply: button?.id === "apply" });
    plan.ignored.filter((heading) => heading && !(heading in columns)).forEach((heading) => addColumn(heading));
    const lines = [
      ...plan.bystanders.map((name) => `Not in the list, and losing every door: ${name}`),
      ...plan.missing.map((name) => `No longer listed: ${name}`),
      ...plan.held.map((name) => `Listed, but staying suspended: ${name}`),
      ...plan.left_out.map((line) => `Left out, since it names nobody: ${line}`),
      ...plan.new_groups.map((name) => `New group: ${name}`),
      ...plan.changes,
    ];
    const unlisted = plan.added + plan.changed - plan.changes.length;
    if (unlisted) lines.push(`and ${unlisted} more`);
    $("#plan h2").textContent = plan.applied
      ? `Applied: ${plan.added} added, ${plan.changed} changed`
      : `${plan.added} to add, ${plan.changed} to change, ${plan.unchanged} unchanged`;
    $("#plan ul").replaceChildren(...lines.map((line) => element("li", "", line)));
    $("#plan").hidden = false;
    $("#plan").focus();
    $("#apply").hidden = plan.applied || !plan.changes.length;
  },
};

async function send(form, values) {
  const { api, go, show, done } = form.dataset;
  const answer = await call(api, values);
  if (go) return location.assign(go.replace("{id}", answer.id));
  if (show) {
    fill($(`#${show}`), answer);
    $(`#${show}`).focus();
    form.reset();
  } else if (done) toast(done);
  else {
    sessionStorage.setItem("saved", "yes");
    return location.reload();
  }
  await refresh();
}

document.addEventListener("submit", async (event) => {
  const form = event.target, { api, confirm: question, run } = form.dataset;
  if (!api) return;
  event.preventDefault();
  if (form.ariaBusy || (question && !confirm(question))) return;
  $$("[role=alert]", form).forEach((line) => line.remove());
  $$("[aria-invalid]", form).forEach((input) => input.removeAttribute("aria-invalid"));
  form.ariaBusy = "true";
  try {
    await (runs[run] ?? send)(form, await valuesOf(form), event.submitter);
  } catch (error) {
    complain(form, error);
  }
  form.ariaBusy = null;
});

// An event shows at once, from the stream. The rest of the page follows at a pace that a flood cannot raise.
async function followNow() {
  let stream = null, due = 0;
  const listen = () => {
    stream?.close(); // a browser has only six connections for all its tabs
    if (document.hidden || !$("#events")) return;
    stream = new EventSource("/api/v1/events/stream");
    stream.onopen = () => { due = 0; };
    stream.onmessage = ({ data }) => {
      const { time, kind, text, details } = JSON.parse(data), list = $("#events ul");
      const when = element("time", "", time.slice(0, 19).replace("T", " "));
      list.prepend(element("li", kind === "alarm" ? kind : details.outcome ?? "", when, element("span", "", text)));
      list.children[LIVE_EVENTS]?.remove();
      drawn.delete("events");
      due = 0;
    };
  };
  document.addEventListener("visibilitychange", listen);
  for (listen(); ; await sleep(REFRESH_PAUSE_MS)) {
    if (document.hidden || performance.now() < due) continue;
    due = performance.now() + REFRESH_MS;
    $("#link").hidden = await refresh().then(() => true, () => false);
  }
}

if ($("#doors")) followNow();
if (sessionStorage.getItem("saved")) toast("Saved.");
sessionStorage.removeItem("saved");
if (matchMedia("(min-width: 48rem)").matches) $$("[data-open-on-desktop]").forEach((part) => { part.open = true; });
$("[data-print]")?.addEventListener("click", () => print());
$("#stop")?.addEventListener("click", () => { previewing = null; });
$("#map")?.addEventListener("click", () => addColumn());
$("#apply")?.form.addEventListener("input", () => { $("#apply").hidden = true; }); // it applies what was seen
