// A panel for each variable: its editor, its choice to keep or drop, its charts and its table.

import { chartOf } from "./charts.js";
import { DONE, chooserOf } from "./choices.js";
import { binRows, ordinaryCount } from "./counts.js";
import { data, worded } from "./data.js";
import { breakable, html, oneClick, refill } from "./dom.js";
import { drawInView, drawNow, drawUpTo, redraw } from "./drawing.js";
import { editorOf } from "./editor.js";
import { mergeWithNext, handSetOf, setPoints } from "./edits.js";
import { shown } from "./format.js";
import { binsOf, fitted, onChange, overrideOf, state } from "./state.js";
import { numbers, tableOf } from "./tables.js";

const variablePanels = new Map();
const beingEdited = new Set();
// A panel that has been shown for its own sake stays, even if its variable leaves the card.
const wanted = new Set();
const showAll = html("input", { type: "checkbox", onchange: revealWanted });
const showAllLabel = html("span");

export function showBins(section) {
  showAll.checked = !data.variables.some((variable) => variable.featured);
  section
    .querySelector(".lead")
    .after(html("div", { class: "controls" }, html("label", {}, showAll, showAllLabel)));
  updateBins(section);
  document.addEventListener("click", (event) => {
    const id = event.target.closest("a")?.getAttribute("href")?.slice(1);
    const variable = data.variables.find((variable) => variable.id === id);
    if (variable) reveal(variable);
  });
  onChange((subject) => {
    redraw(variablePanels.values());
    const variable = data.variables.find(({ name }) => name === subject);
    if (variable) drawNow(variablePanels.get(variable));
  });
}

/** Panels keep their order while the workbench refits, so that none moves under the pointer. */
export function updateBins(section) {
  for (const [variable, panel] of variablePanels) {
    if (!data.variables.includes(variable)) panel.remove();
  }
  for (const variable of data.variables) {
    if (variable.featured) wanted.add(variable);
    if (variablePanels.get(variable)?.isConnected) continue;
    const panel = html(
      "article",
      { class: "panel variable", id: variable.id },
      html("h3", {}, variable.name),
    );
    variablePanels.set(
      variable,
      drawInView(panel, () => refill(panel, variablePanel(variable))),
    );
    section.querySelector(".panels").append(panel);
  }
  const others = data.variables.filter((variable) => !variable.featured).length;
  showAllLabel.textContent = `Show the ${shown(others, "count")} left out too`;
  showAll.closest(".controls").hidden = !others;
  revealWanted();
}

function revealWanted() {
  for (const [variable, panel] of variablePanels) {
    panel.hidden = !(showAll.checked || wanted.has(variable) || isEdited(variable));
  }
}

function reveal(variable) {
  wanted.add(variable);
  revealWanted();
}

/** Bring a variable's panel into view, and mark it for a moment. */
export function showVariable(name) {
  const variable = data.variables.find((variable) => variable.name === name);
  if (!variable) return;
  reveal(variable);
  const panel = variablePanels.get(variable);
  drawUpTo(panel);
  const { top, bottom } = panel.getBoundingClientRect();
  if (top > innerHeight / 2 || bottom < innerHeight / 2) panel.scrollIntoView();
  panel.animate({ boxShadow: ["0 0 0 4px #e69f00", "0 0 0 4px transparent"] }, 1500);
}

export const isRebinned = ({ name }) => state().overrides.get(name) !== fitted.overrides.get(name);
export const isRechosen = ({ name }) => state().choices.get(name) !== fitted.choices.get(name);
const isEdited = (variable) => !data.live && (isRebinned(variable) || isRechosen(variable));

function variablePanel(variable) {
  const bins = binsOf(variable);
  const { rows, total } = binRows(variable, bins);
  return [
    headOf(variable, total.iv),
    html("p", { class: "note" }, remarksOn(variable).filter(Boolean).join(" · ")),
    beingEdited.has(variable) && editorOf(variable, rows),
    data.choices && html("div", { class: "controls choice" }, chooserOf(variable)),
    html(
      "div",
      { class: "pair" },
      data.binCharts.map((chart) =>
        chartOf(
          chart,
          rows.filter((row) => !row.spare),
          250,
        ),
      ),
    ),
    html(
      "div",
      { class: "scroll figures" },
      tableOf(binColumns(variable, bins, rows), rows, total),
    ),
    html("p", { class: "note" }, pointsBefore(variable, rows)),
  ];
}

function remarksOn(variable) {
  const [override, choice] = [overrideOf(variable), state().choices.get(variable.name)];
  const freed = !data.live && !override && fitted.overrides.has(variable.name);
  return [
    variable.label,
    ...(binsOf(variable) === variable.fitted ? variable.notes : []),
    override && `Overridden${override.reason ? `: ${override.reason}` : ", with no reason given"}`,
    choice?.reason && `It is ${DONE[choice.verb]}: ${choice.reason}`,
    freed && "The rerun will find its bins afresh. These are still the overridden ones.",
    variable.locked && "Its levels are too many to list, so it cannot be edited here.",
  ];
}

function headOf(variable, iv) {
  const open = beingEdited.has(variable);
  const toggle = () => {
    beingEdited[open ? "delete" : "add"](variable);
    refill(variablePanels.get(variable), variablePanel(variable));
  };
  const moved = binsOf(variable) !== variable.fitted;
  const before = moved ? binRows(variable, variable.fitted).total.iv : variable.before?.iv;
  const [now, was] = [iv, before ?? iv].map((value) => shown(value, "four"));
  const button = { "data-focus": "edit", "aria-expanded": String(open), onclick: toggle };
  const status = data.choices?.card ? "in card" : "pick";
  return html(
    "div",
    { class: "head" },
    html("h3", {}, breakable(variable.name)),
    html("span", { class: "tag" }, `IV ${now}${was === now ? "" : `, was ${was}`}`),
    data.choices &&
      html(
        "span",
        { class: variable.featured ? "tag pick" : "tag" },
        variable.featured ? status : "left out",
      ),
    !data.live && isRebinned(variable) && html("span", { class: "tag edited" }, "edited"),
    html(
      "button",
      { ...button, disabled: Boolean(variable.locked) || !variable.nCells },
      open ? "Done" : "Edit bins",
    ),
  );
}

/** In the workbench, the last card's bins that this one does not have. */
function pointsBefore(variable, rows) {
  const gone = variable.before?.points.filter(([label]) => !rows.some((row) => row.bin === label));
  return (
    gone?.length > 0 &&
    `Points before: ${gone.map(([label, points]) => `${label} ${points}`).join(" · ")}`
  );
}

/** Points belong to the fitted bins, so they are blank while others are shown. */
function pointsColumns(variable, bins) {
  if (!variable.points) return [];
  const points = (_, at) => bins === variable.fitted && shown(variable.points[at], "plain");
  const before = new Map(variable.before?.points);
  const settingOf = (row) =>
    handSetOf(variable)
      .find(({ bin }) => bin === row.bin)
      ?.value.replaceAll('"', "");
  const setter = (row, at) =>
    at >= 0 &&
    html("input", {
      value: settingOf(row) ?? "",
      title: "A number, neutral or worst",
      "aria-label": `Set the points of ${row.bin}`,
      "data-focus": `points ${row.bin}`,
      onchange: (event) => setPoints(variable, at, event.target.value),
    });
  const byHand =
    data.live && beingEdited.has(variable)
      ? { name: "Set to", kind: "by-hand", cell: setter }
      : handSetOf(variable).length > 0 && { name: "Set to", kind: "by-hand", cell: settingOf };
  return [
    { name: "Points", kind: "number points", cell: points },
    data.live && {
      name: "Before",
      kind: "number before",
      cell: (row) => shown(before.get(row.bin), "plain"),
    },
    byHand,
  ];
}

function binColumns(variable, bins, rows) {
  const merger = (_, at) =>
    at >= 0 &&
    at < ordinaryCount(bins) - 1 &&
    html(
      "button",
      { "data-focus": `merge ${at}`, onclick: oneClick(() => mergeWithNext(variable, at)) },
      "Merge with next",
    );
  const ofHoldout = (over) =>
    [
      ["Count", "count", "count"],
      [worded("Bads"), "events", "count"],
      [worded("Bad rate"), "event_rate", "percent"],
      ["WOE", "woe", "four"],
    ].map(([name, key, style]) => ({ ...numbers(name, `${key}|${over}`, style, "held"), over }));
  return [
    { name: "Bin", kind: "bin", cell: (row) => row.bin },
    ...pointsColumns(variable, bins),
    beingEdited.has(variable) && { name: "", kind: "tool", cell: merger },
    data.weighted && numbers("Rows", "rows", "count"),
    numbers("Count", "count", "count"),
    numbers("Share", "share", "percent"),
    numbers(worded("Bads"), "events", "count"),
    numbers(worded("Bad rate"), "event_rate", "percent"),
    numbers("WOE", "woe", "four"),
    numbers("IV", "iv", "four"),
    rows.some((row) => row.flag) && { name: "Note", kind: "flag", cell: (row) => row.flag },
    ...data.holdouts.flatMap(ofHoldout),
  ].filter(Boolean);
}
