// The page: choose a request, run it, and show what came of it.

import { pictureAs, showPictures } from "./chart.js";
import { byId, download, element } from "./dom.js";
import { Editors } from "./editors.js";
import { EXAMPLES } from "./examples.js";
import { Form } from "./form.js";
import { Refused, asCurl, events, get, post } from "./service.js";
import { figure, tablesOf, warningsOf } from "./tables.js";

const [description, catalogue] = await Promise.all([get("openapi.json"), get("distributions")]);
const operations = Object.fromEntries(
  Object.entries(description.paths).flatMap(([path, { post }]) => (post ? [[path, post]] : [])),
);
const families = Object.fromEntries(
  catalogue.families
    .filter(({ example }) => example.parameters)
    .map(({ family, example }) => [family, { names: Object.keys(example.parameters), example: example.parameters }]),
);
const editors = new Editors(description.components.schemas, families);

let form;
let running;
let last;
let offered;

function open(route, values, about) {
  running?.abort();
  byId("route").value = route;
  byId("about").textContent = about;
  byId("status").textContent = "";
  byId("answer").classList.add("stale");
  form = new Form(editors, operations[route], values);
}

function openExample() {
  const { route, request, about } = EXAMPLES[byId("example").value];
  offered = request.data;
  open(route, request, about);
  run();
}

/** The user's own table and last fit carry over to the next method. */
function openRoute(route = byId("route").value, data = ownData()) {
  const operation = operations[route];
  const values = structuredClone(operation.requestBody.content["application/json"].example);
  if (values.data && data) delete values.predict;
  if (values.data) values.data = data ?? (offered = asCsv(values.data));
  if (values.model && last?.result.model) Object.assign(values, { model: last.result.model });
  byId("example").value = "";
  open(route, values, `${operation.summary}.`);
}

function ownData() {
  const data = form.table?.read();
  return data === offered ? undefined : data;
}

function asCsv(data) {
  const columns = Array.isArray(data) ? { x: data } : data;
  const rows = Object.values(columns)[0].map((_, row) => Object.values(columns).map((cells) => cells[row] ?? ""));
  return [Object.keys(columns), ...rows].map((row) => row.join(",")).join("\n");
}

async function run() {
  running?.abort();
  const control = (running = new AbortController());
  const route = byId("route").value;
  const request = form.read();
  form.clearErrors();
  showRunning(true);
  try {
    const reply = await post(`${route}?format=events&pictures=true`, request, { key: byId("key").value, signal: control.signal });
    const pictures = [];
    for await (const [name, data] of events(reply)) {
      if (name === "progress") showProgress(data);
      if (name === "picture") pictures.push(data);
      if (name === "error") throw new Refused(data);
      if (name === "result") return await showResult(route, request, data, pictures);
    }
    throw new Error("the connection closed early");
  } catch (error) {
    if (running === control) showFailure(error);
  } finally {
    if (running === control) showRunning(false);
  }
}

function showRunning(isRunning) {
  if (!isRunning && document.activeElement === byId("stop")) byId("run").focus();
  byId("stop").hidden = byId("progress").hidden = !isRunning;
  byId("progress").removeAttribute("value");
  if (isRunning) {
    byId("status").textContent = "Running…";
    byId("answer").classList.add("stale");
  }
}

function showProgress({ done, total, estimate }) {
  Object.assign(byId("progress"), { max: total, value: done });
  const soFar = estimate?.estimate == null ? "" : `: ${figure(estimate.estimate, estimate.std_error)} so far`;
  byId("status").textContent = `${done.toLocaleString()} of ${total.toLocaleString()}${soFar}`;
}

function showFailure(error) {
  byId("status").textContent = error.name === "AbortError" ? "Stopped." : "";
  if (error.name === "AbortError") return;
  form.showProblem(error.problem ?? { detail: `The service did not answer: ${error.message}` });
  if (error.problem?.status === 401) {
    byId("key-field").hidden = false;
    byId("key").focus();
  }
}

async function showResult(route, sent, result, pictures) {
  const request = "seed" in result ? { ...sent, seed: result.seed } : sent;
  last = { route, request, result };
  byId("empty").hidden = true;
  byId("result").hidden = false;
  byId("warnings").replaceChildren(...[...warningsOf(result)].map(({ message }) => element("li", {}, message)));
  byId("tables").replaceChildren(...tablesOf(result));
  byId("curl").textContent = asCurl(route, request, Boolean(byId("key").value));
  byId("downloads").querySelectorAll("[value=svg], [value=png]").forEach((one) => (one.hidden = !pictures.length));
  await showPictures(pictures);
  byId("answer").classList.remove("stale");
  byId("status").textContent = "Done.";
}

async function contentAs(format) {
  if (format === "json") return new Blob([JSON.stringify(last.result, null, 1)], { type: "application/json" });
  if (format !== "csv") return pictureAs(format);
  return (await post(`${last.route}?format=csv`, last.request, { key: byId("key").value })).blob();
}

function takeFile(event) {
  event.preventDefault();
  document.body.classList.remove("dropping");
  const [file] = event.dataTransfer.files;
  if (file && form.table) form.table.use(file);
  else if (file) openRoute("/distributions/summarize", file);
}

byId("example").append(
  element("option", { value: "", hidden: true }, "Your own"),
  ...Object.keys(EXAMPLES).map((name) => new Option(name)),
);
for (const [tag, members] of Map.groupBy(Object.entries(operations), ([, operation]) => operation.tags[0])) {
  const options = members.map(([path, operation]) => new Option(operation.summary, path));
  byId("route").append(element("optgroup", { label: tag }, ...options));
}
byId("example").onchange = openExample;
byId("route").onchange = () => openRoute();
byId("request").onsubmit = (event) => (event.preventDefault(), run());
byId("stop").onclick = () => running.abort();
byId("downloads").onclick = ({ target: { value: format } }) => {
  if (format) contentAs(format).then((blob) => download(`${last.route.split("/").pop()}.${format}`, blob), showFailure);
};
document.ondragover = (event) => (event.preventDefault(), document.body.classList.add("dropping"));
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = takeFile;

byId("example").selectedIndex = 1;
openExample();
