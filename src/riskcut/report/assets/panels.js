// The panels that come as data: charts, long tables that wait to be opened, and the cut-off finder.

import { chartOf } from "./charts.js";
import { fill, html } from "./dom.js";
import { drawInView } from "./drawing.js";
import { shown } from "./format.js";
import { numbers, tableOf } from "./tables.js";

export function enablePanels(root) {
  for (const panel of root.querySelectorAll(".plot")) {
    const { chart, rows } = JSON.parse(panel.textContent);
    drawInView(panel, () => fill(panel, chartOf(chart, rows)));
  }
  for (const panel of root.querySelectorAll(".folded")) {
    const { columns, rows } = foldedTable(JSON.parse(panel.querySelector("script").textContent));
    const draw = () => fill(panel.querySelector(".scroll"), tableOf(columns, rows));
    panel.addEventListener("toggle", draw, { once: true });
    if (columns.some(({ key }) => key === "approval_rate")) panel.before(finderOf(columns, rows));
  }
}

function foldedTable({ columns, rows }) {
  const column = ({ key, name, style, numeric }) =>
    numeric
      ? { key, ...numbers(name, key, style) }
      : { key, name, kind: key, cell: (row) => row[key] };
  return {
    columns: columns.map(column),
    rows: rows.map((values) => Object.fromEntries(columns.map(({ key }, at) => [key, values[at]]))),
  };
}

// What was last asked of the finder, which outlasts the workbench's refits.
let asked = { by: "approval_rate", value: 75 };

/** A rate finds the highest cut-off that approves that many in development, and shows it in each sample. */
function finderOf(columns, rows) {
  const samples = [...new Set(rows.map((row) => row.sample))].map((sample) =>
    rows.filter((row) => row.sample === sample),
  );
  const answer = html("div", { class: "scroll" });
  const draw = () => {
    const enough = (row) => 100 * row.approval_rate >= asked.value - 1e-9;
    const cutoff = asked.by === "cutoff" ? asked.value : samples[0].findLast(enough)?.cutoff;
    const at = (own) => {
      const nobody = {
        sample: own[0].sample,
        approval_rate: 0,
        events_declined: 1,
        non_events_declined: 1,
        sum_declined: 1,
      };
      return { ...(own.find((row) => row.cutoff >= cutoff) ?? nobody), cutoff };
    };
    const ofCutoff = columns.filter(({ key }) => !["events", "non_events", "sum"].includes(key));
    fill(answer, Number.isFinite(cutoff) && tableOf(ofCutoff, samples.map(at)));
  };
  const box = (label, by) => {
    const oninput = ({ target }) => {
      asked = { by, value: target.valueAsNumber };
      for (const other of target.closest(".controls").querySelectorAll("input")) {
        if (other !== target) other.value = "";
      }
      draw();
    };
    const value = asked.by === by ? shown(asked.value, "plain") : "";
    return html("label", {}, label, html("input", { type: "number", step: "any", value, oninput }));
  };
  draw();
  return html(
    "div",
    { class: "panel finder" },
    html("h3", {}, "Find a cut-off"),
    html(
      "p",
      { class: "note" },
      "For a rate, this is the highest cut-off that approves at least that many in development.",
    ),
    html(
      "div",
      { class: "controls" },
      box("Approve, %", "approval_rate"),
      box("or cut off at", "cutoff"),
    ),
    answer,
  );
}
