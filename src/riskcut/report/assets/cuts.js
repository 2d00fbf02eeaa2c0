// The editor of a numeric variable: its finest ranges, with cuts to add, drag and remove.

import { labelAt, rule, scaleOf, ticksFor, upright, widthOf } from "./axes.js";
import { edgeAt, pairAt } from "./counts.js";
import { data } from "./data.js";
import { html, oneClick, svg } from "./dom.js";
import { room } from "./drawing.js";
import { addCut, hasCut, mergeWithNext, moveCut, nudgeCut } from "./edits.js";
import { exactly, sum, upTo } from "./format.js";
import { binsOf, preview, setState, state } from "./state.js";

const STRIP = { height: 230, left: 54, top: 30, bottom: 188, narrowest: 22 };
// A press that moves less than this is a click.
const DRAG_PIXELS = 4;

export function cutEditor(variable, rows) {
  const { height, left, top, bottom } = STRIP;
  const width = room().whole - 32;
  const cuts = binsOf(variable).cuts.map((cut) => edgeAt(variable, cut));
  const places = placesOf(variable, width - 14);
  const [right, slices] = [places.at(-1), slicesOf(variable, cuts, places)];
  const rates = rows.slice(0, cuts.length + 1).map((row) => row.event_rate);
  const ticks = ticksFor([...slices.map((slice) => slice.rate), ...rates], "percent");
  const y = scaleOf(ticks, bottom, top);
  const ends = [left, ...cuts.map((cut) => places[cut + 1]), right];
  const level = { stroke: data.colours.blue, "stroke-width": 2.5 };
  const add = (event) => {
    const edge = edgeFinder(event.currentTarget.ownerSVGElement, places)(event);
    if (variable.edges.length) addCut(variable, variable.edges[edge]);
  };
  const ranges = svg(
    "g",
    { class: "ranges", onclick: oneClick(add) },
    svg("rect", { x: left, y: top, width: right - left, height: bottom - top, fill: "white" }),
    slices.map(({ from, to, rate }) =>
      svg("rect", {
        x: from + 0.5,
        y: y(rate),
        width: Math.max(to - from - 1, 0.5),
        height: bottom - y(rate),
        fill: "#c5d5e5",
      }),
    ),
    rates.map(
      (rate, at) =>
        rate >= 0 && svg("path", { d: `M${ends[at]} ${y(rate)}H${ends[at + 1]}`, ...level }),
    ),
  );
  const strip = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, class: "strip", role: "group", "aria-label": "Cuts" },
    svg(
      "g",
      {},
      ticks.map(({ value, label }) => labelAt(left - 7, y(value) + 4, "end", label)),
    ),
    upright(11, (top + bottom) / 2, "Bad rate"),
    ranges,
    handlesOf(variable, cuts, places, width),
  );
  const help =
    "Click among the finer ranges to add a cut, drag one to move it, or click its ×. " +
    "By keyboard: Tab to a cut, then the arrows (Shift for ten steps) or Delete.";
  return [html("p", { class: "note" }, help), strip];
}

/** Where each cell starts, and the last one ends. A thin cell gets some room to be clicked. */
function placesOf({ samples: [{ weights }], nCells }, right) {
  const sizes = upTo(nCells).map((cell) => sum(pairAt(weights, cell)));
  const [total, places] = [sum(sizes) || 1, [STRIP.left]];
  for (const size of sizes) {
    places.push(places.at(-1) + (right - STRIP.left) * ((0.8 * size) / total + 0.2 / nCells));
  }
  return places;
}

/** Neighbouring cells of a bin are drawn together until they are wide enough to see. */
function slicesOf({ samples: [{ weights }], nCells }, cuts, places) {
  const slices = [];
  let [from, goods, bads] = [STRIP.left, 0, 0];
  for (const cell of upTo(nCells)) {
    const to = places[cell + 1];
    [goods, bads] = [goods + weights[2 * cell], bads + weights[2 * cell + 1]];
    const binEnd = places[(cuts.find((cut) => cut >= cell) ?? nCells - 1) + 1];
    if (to < binEnd && Math.min(to - from, 2 * (binEnd - to)) < STRIP.narrowest) continue;
    slices.push({ from, to, rate: bads / (goods + bads) || 0 });
    [from, goods, bads] = [to, 0, 0];
  }
  return slices;
}

function nearest(values, wanted) {
  return values.reduce(
    (best, value, at) => (Math.abs(value - wanted) < Math.abs(values[best] - wanted) ? at : best),
    0,
  );
}

function edgeFinder(strip, places) {
  const box = strip.getBoundingClientRect();
  return (event) =>
    nearest(
      places.slice(1, -1),
      ((event.clientX - box.left) / box.width) * strip.viewBox.baseVal.width,
    );
}

function handlesOf(variable, cuts, places, width) {
  const { top, bottom } = STRIP;
  const rowEnds = [0, 0];
  return cuts.map((cut, at) => {
    const [x, value] = [places[cut + 1], binsOf(variable).cuts[at]];
    const half = widthOf(value) / 2;
    const middle = Math.min(x, width - half);
    const row = rowEnds.findIndex((end) => end < middle - half);
    if (row >= 0) rowEnds[row] = middle + half + 6;
    const slider = {
      role: "slider",
      "aria-label": `Cut ${at + 1}`,
      "aria-valuenow": cut,
      "aria-valuetext": value,
    };
    const events = {
      onkeydown: (e) => onKey(e, variable, at),
      onpointerdown: (e) => drag(e, variable, at, places),
    };
    return svg(
      "g",
      {
        class: "cut",
        tabindex: 0,
        "data-focus": `cut ${at}`,
        "aria-valuemax": variable.nCells,
        ...slider,
        ...events,
      },
      svg(
        "rect",
        { x: x - 6, y: top, width: 12, height: bottom - top, fill: "transparent" },
        svg("title", {}, value),
      ),
      rule(x, top - 8, x, bottom + 5),
      row >= 0 && labelAt(middle, bottom + 19 + 14 * row, "middle", value, { class: "name" }),
      svg(
        "g",
        { class: "remove", onclick: oneClick(() => mergeWithNext(variable, at)) },
        svg("circle", { cx: x, cy: top - 16, r: 8 }),
        labelAt(x, top - 12.5, "middle", "×", { class: "name" }),
      ),
    );
  });
}

/** The cut at this edge, or as near to it as the neighbouring cuts allow. */
function cutToward(variable, at, edge) {
  const { cuts } = binsOf(variable);
  const lowest = at ? edgeAt(variable, cuts[at - 1]) + 1 : 0;
  const beyond = at + 1 < cuts.length ? edgeAt(variable, cuts[at + 1]) : variable.edges.length;
  return lowest < beyond ? variable.edges[Math.max(lowest, Math.min(edge, beyond - 1))] : cuts[at];
}

function onKey(event, variable, at) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key] * (event.shiftKey ? 10 : 1);
  const edge = edgeAt(variable, binsOf(variable).cuts[at]);
  if (step) nudgeCut(variable, at, cutToward(variable, at, edge + step));
  else if (["Delete", "Backspace"].includes(event.key)) event.repeat || mergeWithNext(variable, at);
  else return;
  event.preventDefault();
}

/** The bins follow the pointer, and the move becomes an edit when it is let go. */
function drag(press, variable, at, places) {
  if (press.button || press.target.closest(".remove")) return;
  const edgeOf = edgeFinder(press.currentTarget.ownerSVGElement, places);
  const done = new AbortController();
  let cut;
  const follow = (event) => {
    if (cut === undefined && Math.abs(event.clientX - press.clientX) < DRAG_PIXELS) return;
    cut = cutToward(variable, at, edgeOf(event));
    preview(variable, { ...binsOf(variable), cuts: binsOf(variable).cuts.with(at, cut) });
  };
  const end = (event) => {
    done.abort();
    preview(variable);
    if (cut !== undefined && event.type === "pointerup") moveCut(variable, at, cut);
  };
  const listeners = { pointermove: follow, pointerup: end, pointercancel: end };
  for (const type in listeners) addEventListener(type, listeners[type], { signal: done.signal });
}

let lastTyped;

/** What became of the last typed cut, for as long as the bins stay as it left them. */
export function typingNote(variable) {
  const words = lastTyped?.bins === binsOf(variable) && lastTyped.words;
  return html("p", { class: "notice", role: "status" }, words);
}

/**
 * The workbench counts any cut. The page alone has counts only at edges, and takes the highest at
 * or below the value, which leaves the value above the cut.
 */
function addTypedCut(variable, typed) {
  const cut = data.live ? typed : variable.edges[edgeAt(variable, typed)];
  const remedy = `For exactly ${typed}, edit cuts in the settings file.`;
  if (cut === undefined) {
    return `No cut was added: the lowest that this page can count is ${variable.edges[0]}. ${remedy}`;
  }
  const known = hasCut(variable, cut);
  addCut(variable, cut);
  if (exactly(cut) >= exactly(typed)) return known && `There is already a cut at ${cut}.`;
  return (
    `${known ? "There is already a cut" : "The cut is"} at ${cut}, not ${typed}: ` +
    `this page can count none closer that leaves ${typed} in the bin above it. ${remedy}`
  );
}

export function cutTyper(variable) {
  const input = html("input", {
    type: "number",
    step: "any",
    required: true,
    "data-focus": "typed",
  });
  const add = (event) => {
    event.preventDefault();
    const typed = String(exactly(event.target.elements[0].value));
    event.target.reset();
    const words = addTypedCut(variable, typed);
    lastTyped = { words, bins: binsOf(variable) };
    setState(state(), variable.name);
  };
  return (
    variable.edges.length > 0 &&
    html(
      "form",
      { onsubmit: add },
      html("label", {}, data.live ? "Cut at" : "Cut near", input),
      html("button", { "data-focus": "add" }, "Add"),
    )
  );
}
