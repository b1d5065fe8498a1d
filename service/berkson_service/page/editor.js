// The drawing, and the buttons that act on the variable or edge that is picked in it.

import { $, button, element } from "./dom.js";
import * as edits from "./edits.js";

const ROLES = {
  outcome: "Outcome",
  do: "Exposure",
  given: "Given",
  selection: "Selected",
  latent: "Latent",
  external: "External",
};
const ARROWS = { "->": "Arrow to…", "<->": "Hidden cause with…" };
const LEAST_SCALE = 0.58; // below this names cannot be read, so the drawing scrolls instead
const MOST_SCALE = 1.35;
const MOST_HEIGHT = 440;

let draft; // the question as it was last read
let drawn; // the SVG on show
let picked = null; // the dataset of a node ({ name }) or an edge ({ source, target, arrow })
let pendingArrow = null;
let apply;

/** `onEdit` is given a function that changes a draft. */
export function start(onEdit) {
  apply = onEdit;
  $("drawing").onclick = (event) => choose(event.target.closest(".node, .edge"));
  $("question").onkeydown = (event) => {
    const part = event.target.closest(".node, .edge");
    if (event.key === "Escape") choose(null);
    else if (part && (event.key === "Enter" || event.key === " ")) {
      event.preventDefault();
      choose(part);
      if (picked) $("actions").querySelector("button:enabled").focus();
    }
  };
}

/** The service escapes every name in `svg`. */
export function show(svg, read = draft) {
  draft = read;
  if (svg !== drawn) redraw((drawn = svg));
  if (!find(picked)) picked = pendingArrow = null;
  showTools();
}

function redraw(svg) {
  const focused = document.activeElement.closest(".node, .edge")?.dataset;
  $("drawing").innerHTML = svg;
  const drawing = $("drawing").firstElementChild;
  const [width, height] = [drawing.width.baseVal.value, drawing.height.baseVal.value];
  const scale = Math.min(MOST_SCALE, MOST_HEIGHT / height);
  Object.assign(drawing.style, { width: `${width * scale}px`, minWidth: `${width * LEAST_SCALE}px` });
  drawing.setAttribute("role", "group");
  for (const part of parts()) {
    part.setAttribute("tabindex", "0");
    part.setAttribute("role", "button");
  }
  find(focused)?.focus();
}

/** While the text does not parse, the drawing is of an earlier graph and must not be edited. */
export function freeze(frozen) {
  $("drawing").inert = $("tools").inert = frozen;
}

const parts = () => [...$("drawing").querySelectorAll(".node, .edge")];
const same = (a, b) => ["name", "source", "target", "arrow"].every((key) => a[key] === b[key]);
const find = (dataset) => (dataset ? parts().find((part) => same(part.dataset, dataset)) : undefined);

function choose(part) {
  const [before, arrow] = [picked, pendingArrow];
  pendingArrow = null;
  picked = part && !(before && same(before, part.dataset)) ? { ...part.dataset } : null;
  if (arrow && picked?.name) {
    const edge = { source: before.name, target: picked.name, arrow };
    picked = null;
    apply((draft) => edits.toggleEdge(draft, edge));
  }
  if (!picked && $("actions").contains(document.activeElement)) find(before)?.focus();
  showTools();
}

function showTools() {
  const focused = $("actions").contains(document.activeElement) && document.activeElement.textContent;
  for (const part of parts()) part.classList.toggle("picked", Boolean(picked && same(part.dataset, picked)));
  const [hint, ...actions] = !picked ? idleTools() : picked.name ? nodeTools(picked.name) : edgeTools(picked);
  $("hint").textContent = hint;
  $("actions").replaceChildren(...actions);
  actions.find((action) => action.textContent === focused)?.focus();
}

const newName = element("input", { placeholder: "New variable", ariaLabel: "New variable", required: true });
const adding = element("form", {}, newName, element("button", {}, "Add"));
adding.onsubmit = async (event) => {
  event.preventDefault();
  const name = newName.value.trim();
  newName.value = "";
  if (name) await apply((draft) => edits.addVariable(draft, name));
  choose(find({ name }));
  find({ name })?.focus();
};

const idleTools = () => [
  "Click a variable to give it a role or an arrow. Click an arrow to remove it.",
  adding,
];

function nodeTools(name) {
  const roles = Object.entries(ROLES).map(([role, label]) =>
    button(label, () => apply((draft) => edits.toggleRole(draft, name, role)), {
      ariaPressed: String(edits.hasRole(draft, name, role)),
    }),
  );
  const arrows = Object.entries(ARROWS).map(([arrow, label]) =>
    button(
      label,
      () => {
        pendingArrow = pendingArrow === arrow ? null : arrow;
        showTools();
        if (pendingArrow) find(picked).focus();
      },
      { ariaPressed: String(pendingArrow === arrow) },
    ),
  );
  const remove = button("Delete", () => act((draft) => edits.removeVariable(draft, name)), {
    disabled: draft.structure.nodes.length < 2,
  });
  const hint = pendingArrow
    ? `Now click the variable at the other end from ${name}. Escape cancels.`
    : `Make ${name}:`;
  return [hint, ...roles, ...arrows, remove];
}

function edgeTools(edge) {
  const directed = edge.arrow === "->";
  return [
    `${edge.source} ${directed ? "→" : "↔"} ${edge.target}`,
    button("Remove", () => act((draft) => edits.toggleEdge(draft, edge))),
    ...(directed ? [button("Reverse", () => act((draft) => edits.reverseEdge(draft, edge)))] : []),
  ];
}

/** An edit that takes away what was picked, and with it the keyboard's place. */
async function act(edit) {
  const near = { name: picked.source };
  picked = null;
  await apply(edit);
  (find(near) ?? $("drawing").querySelector(".node")).focus();
}
