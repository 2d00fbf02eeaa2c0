// Scales, ticks, and labels that fit.

import { svg } from "./dom.js";
import { upTo, withPlaces } from "./format.js";

// A value may pass the last tick by this much of a step, about a pixel, without earning another.
const OVERSHOOT = 0.02;

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `11px ${getComputedStyle(document.body).fontFamily}`;

export const widthOf = (words) => ruler.measureText(words).width;

export function fitting(words, width) {
  if (widthOf(words) <= width) return words;
  const letters = [...words].slice(0, width / 3);
  while (letters.length > 1 && widthOf(`${letters.join("")}…`) > width) letters.pop();
  return `${letters.join("")}…`;
}

/** Names that fit, and still differ: each keeps its ends, or else the part that is its own. */
export function distinct(names, width) {
  const ends = (name) => {
    if (widthOf(name) <= width) return name;
    const end = [...fitting([...name].reverse().join(""), width / 2)].reverse().join("");
    return fitting(name, width / 2 + widthOf("…")).replace(/…$/, "") + end;
  };
  const labels = names.map(ends);
  return names.map((name, at) => {
    const twins = names.filter((other, place) => labels[place] === labels[at] && other !== name);
    if (!twins.length) return labels[at];
    const splits = twins.map((twin) =>
      [...name].findIndex((letter, at) => letter !== [...twin][at]),
    );
    // Start from the word in which it first differs, unless that hides another difference.
    const tail = (from) => fitting(`…${[...name].slice(from).join("")}`, width);
    const [first, last] = [Math.min(...splits), Math.max(...splits)];
    const word = [...name].slice(0, first).findLastIndex((letter) => /[_ .-]/.test(letter)) + 1;
    return (
      [word, first]
        .map(tail)
        .find((label, at) => [...label].length > last - [word, first][at] + 2) ?? tail(last)
    );
  });
}

/** Round ticks that span the values. Given `steps`, there are exactly that many between them. */
export function ticksFor(values, style, { fromZero = true, steps, most = steps ?? 6 } = {}) {
  const known = values.filter(Number.isFinite);
  if (fromZero || !known.length) known.push(0);
  const low = known.reduce((a, b) => Math.min(a, b));
  const span = known.reduce((a, b) => Math.max(a, b)) - low || 1;
  const power = 10 ** Math.floor(Math.log10(span / most));
  const first = (step) => Math.floor(low / step + OVERSHOOT);
  const count = (step) => Math.ceil((low + span) / step - OVERSHOOT) - first(step);
  const factors = steps ? [1, 2, 3, 4, 5, 10, 20] : [1, 2, 5, 10, 20];
  const step = power * factors.find((factor) => count(power * factor) <= most);
  const places = Math.max(0, -Math.floor(Math.log10(step) + 1e-9) - (style === "percent" ? 2 : 0));
  return upTo((steps ?? count(step)) + 1).map((at) => {
    const value = (first(step) + at) * step;
    return { value, label: withPlaces(value, style, Math.min(places, 20)) };
  });
}

export function scaleOf(ticks, start, end) {
  const [low, high] = [ticks[0].value, ticks.at(-1).value];
  return (value) => start + ((value - low) / (high - low)) * (end - start);
}

export const labelAt = (x, y, anchor, words, more = {}) =>
  svg("text", { x, y, "text-anchor": anchor, ...more }, words);

export const rule = (x1, y1, x2, y2, kind) => svg("line", { x1, y1, x2, y2, class: kind });

export function upright(x, y, words) {
  return labelAt(0, 0, "middle", words, { transform: `translate(${x} ${y}) rotate(-90)` });
}

function wrapped(words, width) {
  const lines = [];
  for (const word of words.split(" ")) {
    const joined = `${lines.at(-1)} ${word}`;
    if (lines.length && widthOf(joined) <= width) lines[lines.length - 1] = joined;
    else lines.push(word);
  }
  return lines;
}

/** Labels for categories `slot` wide: level where they fit in three lines, and else slanted. */
export function categoryLabels(names, slot) {
  const short = names.map((name) => fitting(name, 400));
  const lines = short.map((name) => wrapped(name, slot - 5));
  const tooWide = (parts) => parts.slice(0, 3).some((part) => widthOf(part) > slot - 3);
  if (slot >= 75 || !lines.some(tooWide)) {
    const three = lines.map((parts) =>
      [...parts.slice(0, 2), parts.slice(2).join(" ")]
        .filter(Boolean)
        .map((part) => fitting(part, slot - 3)),
    );
    return {
      height: 8 + 13 * Math.max(1, ...three.map((parts) => parts.length)),
      draw: (at, x, y) =>
        three[at].map((part, row) => labelAt(x, y + 16 + 13 * row, "middle", part)),
    };
  }
  const slanted = short.map((name) => fitting(name, 92));
  const every = Math.ceil(19 / slot);
  return {
    height: 18 + 0.72 * Math.max(...slanted.map(widthOf)),
    draw: (at, x, y) =>
      at % every === 0 &&
      labelAt(0, 0, "end", fitting(slanted[at], x / 0.72), {
        transform: `translate(${x + 4} ${y + 12}) rotate(-45)`,
      }),
  };
}
