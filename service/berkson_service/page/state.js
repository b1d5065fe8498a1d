// The question lives in the form's fields, and the address's fragment mirrors them. No server sees a fragment.

import { $ } from "./dom.js";

export const QUESTION = ["graph", "query", "external", "biased", "unbiased", "cyclic", "which"];
const FIELDS = [...QUESTION, "claim"];
const MOST_LINK_LENGTH = 500_000;
const undone = [];

/** What no field holds: the sliders' positions, parted by commas. */
export const extra = { pins: "" };

export function read() {
  const value = (field) => (field.type === "checkbox" ? (field.checked ? "1" : "") : field.value);
  return { ...Object.fromEntries(FIELDS.map((id) => [id, value($(id))])), ...extra };
}

export function write(state) {
  for (const id of FIELDS) {
    if ($(id).type === "checkbox") $(id).checked = Boolean(state[id]);
    else $(id).value = state[id] ?? "";
  }
  extra.pins = state.pins ?? "";
  $("more").open ||= Boolean(state.biased || state.unbiased || state.cyclic || state.which);
  $("auditing").open ||= Boolean(state.claim);
}

/** Like `write`, but `undo` brings back what was there. */
export function replace(state) {
  undone.push(read());
  $("undo").disabled = false;
  write(state);
}

export function undo() {
  write(undone.pop());
  $("undo").disabled = !undone.length;
}

export const fromLink = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Returns false if the state is too large for an address, which is then left bare. */
export function toLink() {
  const fragment = new URLSearchParams(Object.entries(read()).filter(([, value]) => value)).toString();
  const fits = fragment.length <= MOST_LINK_LENGTH;
  history.replaceState(null, "", `#${fits ? fragment : ""}`);
  return fits;
}

/** The AskRequest that the fields spell. */
export function request() {
  const state = read();
  return {
    graph: { text: state.graph, cyclic: Boolean(state.cyclic), which: state.which || undefined },
    query: state.query.trim() ? { text: state.query } : undefined,
    external: readSets(state.external).map((variables) => ({ variables })),
    biased: state.biased.trim() ? { variables: readSets(state.biased).flat() } : undefined,
    noSelection: Boolean(state.unbiased),
  };
}

/** "A, B; C" is two sets. A name that holds a comma or a semicolon is a JSON string. */
export function readSets(text) {
  const sets = [[]];
  for (const [piece] of text.matchAll(/"(?:[^"\\]|\\.)*"|;|[^,;\s][^,;]*/g)) {
    if (piece === ";") sets.push([]);
    else sets.at(-1).push(unquoted(piece.trim()));
  }
  return sets.filter((names) => names.length);
}

export function writeSets(sets) {
  const quoted = (name) => (/[,;"\p{Cc}]|^\s|\s$/u.test(name) ? JSON.stringify(name) : name);
  return sets
    .filter((names) => names.length)
    .map((names) => names.map(quoted).join(", "))
    .join("; ");
}

function unquoted(piece) {
  try {
    return piece.startsWith('"') ? JSON.parse(piece) : piece;
  } catch {
    return piece.replace(/^"|"$/g, "");
  }
}
