// The editor of a categorical variable: its levels, each with the group that it goes to.

import { ordinaryCount, pairAt, plainLabels } from "./counts.js";
import { data } from "./data.js";
import { html, listOf, searchBox } from "./dom.js";
import { moveLevels } from "./edits.js";
import { briefly, plural, shown } from "./format.js";
import { binsOf, setState, state } from "./state.js";
import { meter, numbers, tableOf } from "./tables.js";

const MOST_LISTED = 100;
const soughtLevels = new Map();

export function levelEditor(variable) {
  const bins = binsOf(variable);
  const words = soughtLevels.get(variable) ?? "";
  const rows = levelsMatching(variable, words);
  const groups = [
    ...plainLabels(variable, bins).slice(0, ordinaryCount(bins)).map(briefly),
    "A new group",
  ];
  const seek = (words) => {
    soughtLevels.set(variable, words);
    setState(state(), variable.name);
  };
  const moveAll = listOf(
    { "aria-label": "Move all that match", "data-focus": "all", disabled: !words || !rows.length },
    [words ? `Move ${plural(rows.length, "level")} to…` : "Move all that match to…", ...groups],
    0,
    (at) =>
      moveLevels(
        variable,
        rows.map((row) => row.cell),
        at - 1,
      ),
  );
  const limit =
    rows.length > MOST_LISTED ? ` The ${MOST_LISTED} largest that match are listed.` : "";
  const rare =
    variable.levels.includes(data.otherLevels) &&
    ` Those that few rows share are not named, so no search finds them: they move together, as ${data.otherLevels}.`;
  return [
    html(
      "p",
      { class: "note" },
      "Choose each level's group. The riskiest come first.",
      limit,
      rare,
    ),
    html(
      "div",
      { class: "controls" },
      searchBox("Find levels, such as north or 94*", seek, { "data-focus": "seek" }),
      moveAll,
    ),
    html("div", { class: "scroll short" }, levelTable(variable, rows, groups)),
  ];
}

/** Words may be anywhere in a level. With a *, they are a pattern for the whole of it. */
function levelsMatching(variable, words) {
  const parts = words
    .split("*")
    .map((part) =>
      part.replace(/[^\p{L}\p{N}]/gu, (sign) => `\\u{${sign.codePointAt(0).toString(16)}}`),
    );
  const pattern = new RegExp(parts.length > 1 ? `^${parts.join(".*")}$` : parts[0], "isu");
  return variable.levels
    .map((level, cell) => {
      const [goods, bads] = pairAt(variable.samples[0].weights, cell);
      return { level, cell, bads, count: goods + bads, rate: bads / (goods + bads) };
    })
    .filter((row) => pattern.test(row.level));
}

function levelTable(variable, matching, groups) {
  const rows = matching
    .toSorted((a, b) => b.count - a.count || a.level.localeCompare(b.level))
    .slice(0, MOST_LISTED)
    .sort((a, b) => (b.rate || 0) - (a.rate || 0));
  const chooser = ({ level, cell }) =>
    listOf(
      { "aria-label": `Group of ${level}`, "data-focus": `level ${level}` },
      groups,
      binsOf(variable).groups[cell],
      (group) => moveLevels(variable, [cell], group),
    );
  const rate = (row) => [shown(row.rate, "percent"), meter(row.rate / rows[0].rate)];
  const columns = [
    { name: "Level", kind: "level", cell: (row) => row.level },
    { name: "Group", cell: chooser },
    { name: "Bad rate", kind: "number metered", cell: rate },
    numbers("Count", "count", "count"),
    numbers("Bads", "bads", "count"),
  ];
  return tableOf(columns, rows);
}
