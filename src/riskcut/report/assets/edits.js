// The edits that the reader can make. Each is a named step from one whole state to the next.

import { codesIn, isAmong, levelOf } from "./codes.js";
import { hasMissing, labelsOf, levelsByGroup, ordinaryCount, plainLabels } from "./counts.js";
import { data } from "./data.js";
import { briefly, exactly, plural, upTo } from "./format.js";
import { pageHistory } from "./history.js";
import { serverHistory } from "./server.js";
import { quoted } from "./settings.js";
import { binsOf, fitted, overrideOf, state } from "./state.js";

export const steps = data.live ? serverHistory : pageHistory;

const POINTS_CLEARED = ", and clear the points of the bins that go";

// The last step, for as long as a reason that is typed still belongs to it.
let openStep;

export const closeStep = () => (openStep = undefined);

/** Steps in a row that have the same `run` are undone together, under the last one's label. */
function begin(label, subject, kind, run) {
  const gesture = run && run === openStep?.run ? openStep.gesture : String(Math.random());
  openStep = { label, subject, kind, run, gesture };
  return openStep;
}

function withEntry(kind, name, entry) {
  const entries = new Map(state()[kind]);
  if (entry) entries.set(name, entry);
  else entries.delete(name);
  return { ...state(), [kind]: entries };
}

function setEntry(kind, { name }, entry, label, run) {
  steps.record(begin(label, name, kind, run), withEntry(kind, name, entry));
}

/** The kind is "overrides" or "choices". A reason is undone with the edit that it follows. */
export function setReason(kind, { name }, reason) {
  const follows = openStep?.subject === name && openStep.kind === kind;
  const step = follows ? openStep : begin(`change the reason for ${name}`, name, kind);
  const entry = { ...state()[kind].get(name), reason };
  steps.record({ ...step, typing: true }, withEntry(kind, name, entry));
}

/** The verb is "keep", "drop", or undefined to leave the variable to the rules. */
export function choose(variable, verb) {
  const { name } = variable;
  const earlier = !data.live && fitted.choices.get(name);
  const choice = verb && (verb === earlier?.verb ? earlier : { verb, reason: "" });
  setEntry("choices", variable, choice, verb ? `${verb} ${name}` : `leave ${name} to the rules`);
}

export function setHold(hold) {
  steps.record(begin(hold ? "hold the picks" : "let the picks go"), { ...state(), hold });
}

export function setMost(most) {
  const label = most
    ? `limit the card to ${plural(most, "variable")}`
    : "lift the limit on variables";
  steps.record(begin(label), { ...state(), most });
}

/** Points that were set by hand last only as long as their bin does. */
function setOverride(variable, label, { options, bins, points = handSetOf(variable), run }) {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const labels = labelsOf(variable, bins ?? binsOf(variable));
  const loose = options.cuts || options.groups ? 0 : ordinaryCount(binsOf(variable));
  const lasting = points.filter(({ bin }) => bin === null || labels.indexOf(bin) >= loose);
  const reason = overrideOf(variable)?.reason ?? "";
  const entry = { options: Object.fromEntries(given), points: lasting, reason, bins };
  const lost = lasting.length < points.length ? POINTS_CLEARED : "";
  setEntry("overrides", variable, given.length + lasting.length > 0 && entry, label + lost, run);
}

export const handSetOf = (variable) => overrideOf(variable)?.points ?? [];
const optionsOf = (variable) => overrideOf(variable)?.options ?? {};

/** Back to the override that the page was written with, or to none. */
export function resetOverride(variable) {
  const entry = fitted.overrides.get(variable.name);
  setEntry("overrides", variable, entry, `reset the bins of ${variable.name}`);
}

export function removeOverride(variable) {
  setEntry("overrides", variable, undefined, `go back to automatic bins for ${variable.name}`);
}

/** A trend guides the search for bins, so it takes the place of exact ones. */
export function setTrend(variable, trend) {
  const exact = { cuts: undefined, groups: undefined, missing_bin: undefined };
  const options = { ...optionsOf(variable), ...exact, trend: trend && quoted(trend) };
  setOverride(variable, `set the trend of ${variable.name} to ${trend ?? "auto"}`, { options });
}

/** Exact bins give up the levels that become codes, and Missing if its bin is no longer the same. */
export function setSpecial(variable, typed) {
  const [codes, bins, own] = [codesIn(typed), binsOf(variable), optionsOf(variable)];
  const taken = (variable.levels ?? []).map((level) => isAmong(codes, level));
  const [levels, groups] = [variable.levels, bins.groups].map((all) =>
    all?.filter((_, cell) => !taken[cell]),
  );
  const left = groups ? inOrder(groups) : upTo(ordinaryCount(bins));
  const missing = missingAfter(bins, (bin) => (left.includes(bin) ? left.indexOf(bin) : "own"));
  const rest = { ...bins, groups: groups?.map((group) => left.indexOf(group)), missing };
  const isExact = Boolean(own.cuts || own.groups);
  const before = codesIn(variable.codes);
  const special = variable.special.filter((_, at) => codes.includes(before[at]));
  const after = { ...variable, levels, special };
  const options = {
    ...(isExact ? exactOptions(after, rest) : own),
    special: `[${codes.join(", ")}]`,
  };
  const lasting = labelsOf(after, rest);
  const points = handSetOf(variable).filter(({ bin }) => bin === null || lasting.includes(bin));
  const label = [
    `set the special codes of ${variable.name}`,
    isExact && missing === "own" && bins.missing !== "own" && ", and give Missing its own bin",
    points.length < handSetOf(variable).length && POINTS_CLEARED,
  ];
  setOverride(variable, label.filter(Boolean).join(""), { options, points });
}

const inOrder = (groups) => [...new Set(groups)].sort((a, b) => a - b);

function exactOptions(variable, bins) {
  const group = (labels) => `  [${labels.map(levelOf).map(quoted).join(", ")}],\n`;
  const lasting = Object.entries(optionsOf(variable)).filter(([option]) =>
    data.settings.besideExact.includes(option),
  );
  return {
    ...(variable.numeric
      ? { cuts: `[${bins.cuts.join(", ")}]` }
      : { groups: `[\n${levelsByGroup(variable, bins).map(group).join("")}]` }),
    missing_bin: JSON.stringify(bins.missing ?? "own"),
    ...Object.fromEntries(lasting),
  };
}

/** A number, "neutral", "worst", or nothing. Setting a range or a group fixes the bins as they are. */
export function setPoints(variable, at, typed) {
  const [bins, words] = [binsOf(variable), typed.trim().toLowerCase()];
  const bin = labelsOf(variable, bins)[at];
  const isOrdinary = at < ordinaryCount(bins);
  // A long group's label is cut short, so one of its levels stands for it.
  const levels = isOrdinary && !variable.numeric ? levelsByGroup(variable, bins)[at] : [];
  const key = levels.length > data.levelsInLabel ? levelOf(levels[0]) : bin;
  const value = Number.isFinite(Number(words)) ? String(Number(words)) : quoted(words);
  const points = [
    ...handSetOf(variable).filter((own) => own.bin !== bin),
    ...(words ? [{ key, value, bin }] : []),
  ];
  const options = isOrdinary && words ? exactOptions(variable, bins) : optionsOf(variable);
  const what = `the points of ${variable.name}, ${briefly(bin)}`;
  const label = words ? `set ${what} to ${words}` : `leave ${what} to the fit`;
  setOverride(variable, label, { options, points, bins: overrideOf(variable)?.bins });
}

const layoutOf = ({ cuts, groups, missing }) => JSON.stringify([cuts, groups, missing]);

function setBins(variable, changes, label, run) {
  const bins = { ...binsOf(variable), ...changes };
  if (bins.missing === "own" && !hasMissing(variable)) bins.missing = null;
  if (layoutOf(bins) === layoutOf(binsOf(variable))) return;
  setOverride(variable, label, { options: exactOptions(variable, bins), bins, run });
}

/** The missing value stays with its bin when the bins are numbered afresh. */
function missingAfter({ missing }, renumber) {
  return typeof missing === "number" ? renumber(missing) : missing;
}

export function placeMissing(variable, missing) {
  const where = plainLabels(variable, binsOf(variable))[missing] ?? "its own bin";
  setBins(variable, { missing }, `put Missing of ${variable.name} in ${briefly(where)}`);
}

export const hasCut = (variable, cut) =>
  binsOf(variable).cuts.some((own) => exactly(own) <= exactly(cut) && exactly(own) >= exactly(cut));

export function addCut(variable, cut) {
  if (hasCut(variable, cut)) return;
  const bins = binsOf(variable);
  const split = bins.cuts.filter((own) => exactly(own) < exactly(cut)).length;
  const cuts = bins.cuts.toSpliced(split, 0, cut);
  const missing = missingAfter(bins, (bin) => bin + (bin > split));
  setBins(variable, { cuts, missing }, `cut ${variable.name} at ${cut}`);
}

export function moveCut(variable, at, cut) {
  const { cuts } = binsOf(variable);
  const label = `move the cut of ${variable.name} from ${cuts[at]} to ${cut}`;
  setBins(variable, { cuts: cuts.with(at, cut) }, label);
}

/** All the presses of an arrow key on one cut are one step, so the workbench fits only the last. */
export function nudgeCut(variable, at, cut) {
  const cuts = binsOf(variable).cuts.with(at, cut);
  const label = `move the cut of ${variable.name} to ${cut}`;
  setBins(variable, { cuts }, label, `${variable.id} ${at}`);
}

export function mergeWithNext(variable, at) {
  const { name } = variable;
  const bins = binsOf(variable);
  const renumber = (bin) => bin - (bin > at);
  const missing = missingAfter(bins, renumber);
  if (variable.numeric) {
    const label = `remove the cut of ${name} at ${bins.cuts[at]}`;
    setBins(variable, { cuts: bins.cuts.toSpliced(at, 1), missing }, label);
  } else {
    const label = `merge ${briefly(plainLabels(variable, bins)[at])} of ${name} with the next group`;
    setBins(variable, { groups: bins.groups.map(renumber), missing }, label);
  }
}

/** To a group, or to a new one after the last. Missing follows the last levels out of its group. */
export function moveLevels(variable, cells, group) {
  const bins = binsOf(variable);
  const [count, moved] = [ordinaryCount(bins), new Set(cells)];
  const groups = bins.groups.map((own, cell) => (moved.has(cell) ? group : own));
  const left = inOrder(groups);
  const follow = (bin) =>
    bin >= count ? bin - count + left.length : left.indexOf(left.includes(bin) ? bin : group);
  const what =
    cells.length === 1 ? briefly(variable.levels[cells[0]]) : plural(cells.length, "level");
  const changes = {
    groups: groups.map((own) => left.indexOf(own)),
    missing: missingAfter(bins, follow),
  };
  setBins(variable, changes, `regroup ${what} of ${variable.name}`);
}
