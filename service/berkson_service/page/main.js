// Each edit asks the service again, and aborts whatever was still being asked.

import * as audit from "./audit.js";
import { $, element } from "./dom.js";
import { download } from "./downloads.js";
import * as editor from "./editor.js";
import { queryFromDraft, queryToDraft, tidy } from "./edits.js";
import * as faults from "./faults.js";
import { GALLERY } from "./gallery.js";
import * as remedies from "./remedies.js";
import { Failure, call, latest, refusal } from "./service.js";
import * as sliders from "./sliders.js";
import * as state from "./state.js";

const TYPING_PAUSE = 20; // milliseconds
const PATIENCE = 120; // how long the drawing waits for an answer that would light its path
const MOST_FILE_BYTES = 20 * 2 ** 20;
const EXAMPLES = Object.values(GALLERY).flat();

const answerStyle = new CSSStyleSheet();
document.adoptedStyleSheets = [answerStyle];

let shown = null; // { problem, answer, svg }, while it is the answer to what the fields say
let typing, linking;
let lastRead = {}; // { question, drawn }, which spares a click two of its calls

/** The service's reading of what the fields say, with its drawing. */
async function readFields(signal) {
  const problem = state.request();
  const question = JSON.stringify(problem);
  if (question !== lastRead.question) lastRead = { question, drawn: await call("Draw", { problem }, signal) };
  return lastRead.drawn;
}

const refresh = latest(async (signal) => {
  beginWaiting();
  const problem = state.request();
  const drawing = readFields(signal);
  const answering = call("Ask", problem, signal).then((answer) => setOut(problem, answer, signal));
  const patience = new Promise((resume) => setTimeout(resume, PATIENCE));
  const quick = Promise.race([answering, patience]).catch(() => null);
  let drawn;
  try {
    [drawn] = await Promise.all([drawing, loadStyle()]);
    const early = await quick;
    signal.throwIfAborted();
    editor.freeze(false);
    editor.show(early?.svg ?? drawn.svg, draftOf(drawn));
    const result = await answering;
    if (!early) editor.show(result.svg);
    showAnswer(result);
    sliders.show(result, drawn.structure.selection ?? [], present, updateLink);
    remedies.show(result, measure);
    audit.run();
  } catch (error) {
    signal.throwIfAborted();
    const halfClicked = refusal(error).status === 400 && drawn?.query && !drawn.query.outcome;
    showFailure(halfClicked ? new Failure({ reason: "NO_OUTCOME" }, 400) : error, Boolean(drawn));
  }
});

async function loadStyle() {
  if (!answerStyle.cssRules.length) answerStyle.replaceSync((await call("GetStyleSheet", {})).css);
}

/** The service checks the evidence again before it sets it out. */
async function setOut(problem, answer, signal) {
  const { pieces } = await call("Report", { problem, answer, format: "REPORT_FORMAT_PIECES" }, signal);
  return { problem, answer, ...pieces };
}

/** Another pair of worlds for the same question. */
async function present(problem, answer, signal) {
  if (!shown) return; // the question is being edited
  const result = await setOut(problem, answer, signal);
  editor.show(result.svg);
  showAnswer(result);
}

function measure(names) {
  const now = state.read();
  ask({ ...now, external: state.writeSets([...state.readSets(now.external), names]), pins: "" });
  $("answer").focus();
}

function beginWaiting() {
  clearTimeout(typing);
  shown = null;
  sliders.stop();
  remedies.show.cancel();
  audit.clear();
  $("answer").ariaBusy = "true";
  $("notice").textContent = "";
  const now = state.read();
  const example = EXAMPLES.find((e) => state.QUESTION.every((id) => (e[id] ?? "") === now[id]));
  $("gallery").value = example?.title ?? "";
  // A story that no longer applies keeps its room, or the drawing would jump away from the pointer.
  if (example) $("story").textContent = example.story;
  $("story").style.visibility = example ? "" : "hidden";
  updateLink();
}

function updateLink() {
  clearTimeout(linking);
  linking = setTimeout(state.toLink, 350); // Safari refuses more than a few changes of address a second
}

function showAnswer(result) {
  shown = result;
  faults.clear();
  const tablesWereOpen = $("evidence").querySelector("details")?.open;
  $("verdict").innerHTML = result.verdictHtml; // the service escapes every name in these
  $("evidence").innerHTML = result.evidenceHtml;
  $("evidence").querySelector("details")?.toggleAttribute("open", Boolean(tablesWereOpen));
  endWaiting();
}

function showFailure(failure, graphWasRead) {
  editor.freeze(!graphWasRead);
  faults.show(failure, graphWasRead, () => refresh());
  $("evidence").replaceChildren();
  sliders.hide();
  remedies.hide();
  endWaiting();
}

function endWaiting() {
  for (const control of document.querySelectorAll("[data-download]")) control.disabled = !shown;
  document.querySelector("[data-download=script]").hidden = !shown?.answer.counterexample;
  $("jump").textContent = `${$("verdict").querySelector("strong").textContent} ↓`;
  $("answer").ariaBusy = "false";
}

function draftOf({ structure, query }) {
  const { external, biased } = state.read();
  return {
    structure,
    query: queryToDraft(query),
    external: state.readSets(external),
    biased: state.readSets(biased).flat(),
  };
}

/** Edits run one after another, each on the text as it then stands, so that quick clicks are not lost. */
let editing = Promise.resolve();
const edit = (change) => (editing = editing.then(() => rewrite(change)).catch(editFailed));

async function editFailed(error) {
  await refresh();
  notify(error);
}

async function rewrite(change) {
  $("answer").ariaBusy = "true";
  remedies.show.cancel(); // its search would compete with the new answer
  const before = state.read();
  const read = await readFields();
  const draft = draftOf(structuredClone(read));
  change(draft);
  tidy(draft);
  const external = draft.external.map((variables) => ({ variables }));
  const written = await call("Draw", {
    problem: { graph: { structure: draft.structure }, query: queryFromDraft(draft.query), external },
  });
  if (state.QUESTION.some((id) => state.read()[id] !== before[id])) return; // typing wins
  const sameGraph = written.text === read.text; // then its comments and layout stay
  const query = written.query?.text ?? (read.query ? "" : before.query);
  state.replace({
    ...before,
    ...(sameGraph ? {} : { graph: written.text, which: "" }),
    query: query === read.query?.text ? before.query : query,
    external: state.writeSets(draft.external),
    biased: state.writeSets([draft.biased]),
    unbiased: draft.structure.selection?.length ? "" : before.unbiased,
    pins: "",
  });
  lastRead = { question: JSON.stringify(state.request()), drawn: written };
  refresh();
  editor.show(written.svg, draftOf(written));
}

function ask(fields) {
  state.replace(fields);
  refresh();
}

function notify(error) {
  $("notice").textContent = faults.words(refusal(error));
}

async function openFile(file) {
  if (!file) return;
  const reader = new FileReader(); // unlike file.text(), it honours a UTF-16 byte-order mark
  if (file.size <= MOST_FILE_BYTES)
    await new Promise((done) => Object.assign(reader, { onloadend: done }).readAsText(file));
  if (reader.result && !reader.result.includes("\ufffd")) return ask({ graph: reader.result });
  const cause =
    file.size > MOST_FILE_BYTES
      ? "is too large for this page: use berkson ask"
      : "is not text: save it as UTF-8";
  faults.point({ message: `The file ${file.name} ${cause}.` });
}

function openLink() {
  const linked = state.fromLink();
  state.write("graph" in linked ? linked : EXAMPLES[0]);
  refresh();
}

$("gallery").append(
  element("option", { value: "", disabled: true }, "Your own graph"),
  ...Object.entries(GALLERY).map(([label, examples]) =>
    element("optgroup", { label }, ...examples.map(({ title }) => element("option", {}, title))),
  ),
);
$("gallery").onchange = () => {
  $("more").open = false;
  ask(EXAMPLES.find(({ title }) => title === $("gallery").value));
};
for (const id of state.QUESTION) {
  $(id).oninput = () => {
    refresh.cancel();
    state.extra.pins = "";
    beginWaiting();
    typing = setTimeout(refresh, TYPING_PAUSE);
  };
}
$("audit").onsubmit = (event) => {
  event.preventDefault();
  audit.run();
};
$("claim").oninput = () => {
  audit.clear();
  updateLink();
};
$("undo").onclick = () => {
  state.undo();
  refresh();
};
$("open").onclick = () => $("file").click();
$("file").onchange = () => openFile($("file").files[0]).then(() => ($("file").value = ""));
document.ondragover =
  document.ondragleave =
  document.ondrop =
    (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", event.type === "dragover");
      if (event.type === "drop") openFile(event.dataTransfer.files[0]);
    };
for (const control of document.querySelectorAll("[data-download]")) {
  control.onclick = () => shown && download(control.dataset.download, shown).catch(notify);
}
$("link").onclick = async () => {
  const fits = state.toLink();
  const copied =
    fits &&
    (await navigator.clipboard?.writeText(location.href).then(
      () => true,
      () => false,
    ));
  const otherwise = fits
    ? "The link is in the address bar."
    : "This graph is too large for a link: download the proof.";
  $("notice").textContent = copied ? "The link is copied." : otherwise;
};
$("jump").onclick = () => $("answer").scrollIntoView();
new IntersectionObserver(([{ isIntersecting }]) => ($("jump").hidden = isIntersecting), {
  rootMargin: "0px 0px -15% 0px",
}).observe($("answer"));
window.onhashchange = openLink;

editor.start(edit);
openLink();
