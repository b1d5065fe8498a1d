// A pasted claim, checked against the question on the page, or against its own if it is a saved proof.

import { $, element } from "./dom.js";
import { words } from "./faults.js";
import { Failure, call, latest, refusal } from "./service.js";
import * as state from "./state.js";

const VERDICTS = new Map([
  ["recoverable", "VERDICT_RECOVERABLE"],
  ["not recoverable", "VERDICT_NOT_RECOVERABLE"],
]);
const FINDINGS = {
  FINDING_UPHELD: ["yes", "✓", "Upheld"],
  FINDING_REFUTED: ["no", "✕", "Refuted"],
  FINDING_UNDECIDED: ["unknown", "?", "Undecided"],
};

export function clear() {
  run.cancel();
  $("finding").replaceChildren();
}

export const run = latest(async (signal) => {
  const text = $("claim").value.trim();
  if (!text) return clear();
  $("finding").replaceChildren("Checking…");
  try {
    const claim = read(text);
    const { finding, reason } = await call("Audit", { problem: state.request(), ...claim }, signal);
    const [look, sign, word] = FINDINGS[finding];
    $("finding").replaceChildren(
      element(
        "div",
        { className: `verdict ${look}` },
        element("span", { className: "sign", ariaHidden: "true" }, sign),
        element("strong", {}, word),
        claim.problem && element("span", { className: "method" }, "for the saved proof’s own question"),
      ),
      element("p", {}, words({ message: reason })),
    );
  } catch (error) {
    $("finding").replaceChildren(element("div", { className: "problem" }, words(refusal(error))));
  }
});

function read(text) {
  const verdict = VERDICTS.get(text.toLowerCase());
  if (verdict) return { answer: { verdict } };
  if (!/^\{\s*"/.test(text)) return { answer: { formula: { text } } };
  try {
    const saved = JSON.parse(text);
    return "answer" in saved || "problem" in saved ? saved : { answer: saved };
  } catch (error) {
    throw new Failure({ message: `This is not a whole saved proof: ${error.message}` });
  }
}
