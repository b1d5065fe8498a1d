// What to measure so that the answer becomes yes.

import { $, button, element } from "./dom.js";
import { words } from "./faults.js";
import { call, latest, refusal } from "./service.js";

const MOST_SETS = 4;

/** The service's headlines are set for a terminal. */
const unshouted = (words) => words[0] + words.slice(1).toLowerCase();

export function hide() {
  show.cancel();
  $("remedies").hidden = true;
}

/** `measure` is given the variables of the set that is clicked. */
export const show = latest(async (signal, { problem, answer }, measure) => {
  if (answer.verdict === "VERDICT_RECOVERABLE") return hide();
  const put = (sentence, ...buttons) =>
    $("remedies").replaceChildren(
      element("h3", {}, "What to measure"),
      element("p", { className: "note" }, sentence),
      element("div", { className: "buttons" }, ...buttons),
    );
  put("Looking…");
  $("remedies").hidden = false;
  try {
    const { sets = [], headline } = await call("Suggest", { problem, most: MOST_SETS }, signal);
    const found = sets.map(({ variables }) => variables).filter(Boolean);
    const sentence = `One more unbiased study makes the query recoverable${found.length > 1 ? ": any of these" : ""}.`;
    put(
      found.length ? sentence : headline.replace(/^[A-Z ]+:/, unshouted),
      ...found.map((names) => button(`Measure ${names.join(", ")}`, () => measure(names))),
    );
  } catch (error) {
    put(words(refusal(error)));
  }
});
