// What the page was written with or, in the workbench, what its server last sent.

export const data = {};
const variablesById = new Map();

/** A heading or a note, in the words that suit the target. */
export const worded = (name) => data.words[name] ?? name;

export const variableOf = (id) => variablesById.get(id);

/** A variable stays the same object, and keeps its cells unless new ones come. */
export function takeData(fresh) {
  const variables = fresh.variables.map((facts) => {
    const variable = Object.assign(variableOf(facts.id) ?? {}, facts);
    variablesById.set(variable.id, variable);
    return facts.id in fresh.cells
      ? Object.assign(variable, readCells(fresh.cells[facts.id]))
      : variable;
  });
  Object.assign(data, fresh, { variables });
}

/**
 * Numeric bins are `cuts`, as text; others are `groups`, the bin of each level.
 * `missing` is the bin that the missing value joined, "own", or null if it has no bin.
 */
function readCells({ edges: spaced, levels, cuts, groups, missing, special, samples, locked }) {
  const edges = spaced?.split(" ").filter(Boolean);
  for (const sample of samples) sample.weights ??= sample.rows;
  const nCells = edges ? edges.length + 1 : levels.length;
  const fitted = { cuts, groups, missing };
  return { numeric: Boolean(edges), edges, levels, nCells, fitted, special, samples, locked };
}

takeData(JSON.parse(document.getElementById("data").textContent));
