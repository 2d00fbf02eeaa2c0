// Adds a variable's cells up into bins. WOE and IV follow summaries/measures.py.

import { data, worded } from "./data.js";
import { exactly, shown, sum, upTo } from "./format.js";

/** The goods and bads of a cell or a bin. */
export const pairAt = (list, at) => [list[2 * at], list[2 * at + 1]];

export function hasMissing(variable) {
  return sum(pairAt(variable.samples[0].rows, variable.nCells + variable.special.length)) > 0;
}

export function ordinaryCount({ cuts, groups }) {
  return cuts ? cuts.length + 1 : groups.reduce((a, b) => Math.max(a, b), -1) + 1;
}

/** The place of the highest edge at or below a cut, or -1 if there is none. */
export function edgeAt({ edges }, cut) {
  const found = edges.indexOf(cut);
  return found >= 0 ? found : edges.findLastIndex((edge) => exactly(edge) <= exactly(cut));
}

export function levelsByGroup(variable, bins) {
  const levels = upTo(ordinaryCount(bins)).map(() => []);
  bins.groups.forEach((group, cell) => levels[group].push(variable.levels[cell]));
  return levels;
}

/** The names of the ranges or groups, and of the special bins. */
export function plainLabels(variable, bins) {
  if (variable.numeric) {
    const ends = ["-inf", ...bins.cuts, "inf"];
    return [...ends.slice(1).map((high, at) => `[${ends[at]}, ${high})`), ...variable.special];
  }
  const named = levelsByGroup(variable, bins).map((levels) => {
    const more = levels.length - data.levelsInLabel;
    return (
      levels.slice(0, data.levelsInLabel).join(", ") +
      (more > 0 ? `, and ${shown(more, "count")} more` : "")
    );
  });
  return [...named, ...variable.special];
}

export function labelsOf(variable, bins) {
  const labels = plainLabels(variable, bins);
  if (bins.missing === "own") labels.push("Missing");
  else if (bins.missing !== null) labels[bins.missing] += " or Missing";
  return [...labels, "Unseen"];
}

function binOfCells(variable, bins, unseen) {
  const edges = bins.cuts?.map((cut) => edgeAt(variable, cut));
  const ordinary =
    bins.groups ?? upTo(variable.nCells).map((cell) => edges.filter((edge) => edge < cell).length);
  const special = variable.special.map((_, at) => ordinaryCount(bins) + at);
  return [
    ...ordinary,
    ...special,
    bins.missing === "own" ? unseen - 1 : (bins.missing ?? unseen),
    unseen,
  ];
}

function addedUp(list, binOfCell, nBins) {
  const pairs = upTo(nBins).map(() => [0, 0]);
  list.forEach((count, at) => (pairs[binOfCell[at >> 1]][at % 2] += count));
  return pairs;
}

const classTotals = (pairs) => [0, 1].map((outcome) => sum(pairs.map((pair) => pair[outcome])));

/** From a bin's shares of the classes. A class that it lacks counts as a fraction of a row. */
function woeOf(goods, bads, [allGoods, allBads]) {
  if (goods > 0 && bads > 0) return Math.log(bads / goods);
  return Math.log((1 + 2 * bads * allGoods) / (1 + 2 * goods * allBads));
}

function measured(sample, binOfCell, nBins, fullRows) {
  const [rows, weights] = [sample.rows, sample.weights].map((list) =>
    addedUp(list, binOfCell, nBins),
  );
  const [allRows, [allGoods, allBads]] = [classTotals(rows), classTotals(weights)];
  return weights.map(([goods, bads], at) => {
    const size = sum(rows[at]);
    const count = data.weighted ? goods + bads : size; // fractions add up only nearly
    const factor = size < fullRows(at) ? size / fullRows(at) : 1;
    const woe = factor * woeOf(goods / allGoods, bads / allBads, allRows);
    const causes = [
      !bads && worded("no bads"),
      !goods && worded("no goods"),
      factor < 1 && `few rows: WOE × ${size}/${fullRows(at)}`,
    ];
    return {
      rows: size,
      count,
      events: bads,
      share: count / (allGoods + allBads),
      event_rate: bads / count,
      woe,
      iv: (bads / allBads - goods / allGoods) * woe,
      flag: count ? causes.filter(Boolean).join(", ") : "empty",
    };
  });
}

/** A row for each bin, with the columns of `bins_of` in report/charts.py, and their total. */
export function binRows(variable, bins) {
  const labels = labelsOf(variable, bins);
  const [nOrdinary, binOfCell] = [
    ordinaryCount(bins),
    binOfCells(variable, bins, labels.length - 1),
  ];
  const fullRows = (at) => (at >= nOrdinary ? variable.shrinkBelow : 0);
  const rows = measured(variable.samples[0], binOfCell, labels.length, fullRows);
  rows.forEach((row, at) => Object.assign(row, { bin: labels[at], apart: at >= nOrdinary }));
  const total = { bin: "All", ...totalOf(rows) };
  let anyUnseen = false;
  data.holdouts.forEach((sample, number) => {
    const held = measured(variable.samples[number + 1], binOfCell, labels.length, () => 0);
    const place = (row, { count, events, event_rate, woe }) =>
      Object.assign(row, {
        [`count|${sample}`]: count,
        [`events|${sample}`]: events,
        [`event_rate|${sample}`]: event_rate,
        [`woe|${sample}`]: count && bothClasses ? woe : NaN,
      });
    const all = totalOf(held);
    const bothClasses = all.events > 0 && all.events < all.count;
    held.forEach((line, at) => place(rows[at], line));
    place(total, all);
    anyUnseen ||= held.at(-1).rows > 0;
  });
  rows.at(-1).spare = !anyUnseen; // the workbench lists it even so, for its points
  return { rows: anyUnseen || (data.live && variable.points) ? rows : rows.slice(0, -1), total };
}

function totalOf(lines) {
  const keys = ["rows", "count", "events", "share", "iv"];
  const total = Object.fromEntries(keys.map((key) => [key, sum(lines.map((line) => line[key]))]));
  return { ...total, event_rate: total.events / total.count };
}

/** With one WOE in every row, a variable can be neither clustered nor given points. */
export function isFlat(variable, bins) {
  if (!data.choices?.needsWoe) return false;
  const used = binRows(variable, bins).rows.filter((row) => row.count);
  return used.every((row) => Math.abs(row.woe - used[0].woe) < 1e-12);
}
