// The page as a workbench: it takes in each new card's report, and has tools that need a server.

import { updateBins } from "./bins.js";
import { updateClusters } from "./clusters.js";
import { data, variableOf } from "./data.js";
import { html, oneClick } from "./dom.js";
import { downloadButton } from "./download.js";
import { choose, setMost, steps } from "./edits.js";
import { enablePanels } from "./panels.js";
import { updateRanking } from "./ranking.js";
import { onReport, startPolling } from "./server.js";
import { state } from "./state.js";

const STOPPED =
  "The workbench does not answer. If it has stopped, run riskcut edit again: the settings file has all that was saved.";
const UNSAVED = "Your last edits were not saved: download them, and give that file as --config.";

export function enableWorkbench() {
  offerCandidates();
  onReport((markup) => holdingStill(() => takeReport(markup)));
  startPolling();
  addEventListener("beforeunload", (event) => steps.status().unsaved && event.preventDefault());
}

/** The markup is the server's own, escaped as in any report, and its scripts are only data. */
function takeReport(markup) {
  const fresh = new DOMParser().parseFromString(markup, "text/html");
  const idsIn = (root) => String([...root.querySelectorAll("section")].map(({ id }) => id));
  if (idsIn(fresh) !== idsIn(document)) return location.reload();
  document.body.classList.add("refitted");
  document.querySelector(".headlines").replaceWith(fresh.querySelector(".headlines"));
  for (const section of fresh.querySelectorAll("section:not(#bins, #clusters)")) {
    const own = document.getElementById(section.id);
    for (const part of [".lead", ".panels"])
      own.querySelector(part).replaceWith(section.querySelector(part));
    enablePanels(own);
  }
  updateRanking(document.getElementById("variables"));
  if (data.clusters) updateClusters(document.getElementById("clusters"));
  updateBins(document.getElementById("bins"));
  offerCandidates();
}

/** The sections above the reader change height with each card. What is being read stays put. */
function holdingStill(change) {
  const middle = document.elementFromPoint(innerWidth / 2, innerHeight / 3);
  const anchor = middle?.closest("article, section") ?? document.body;
  const before = anchor.getBoundingClientRect().top;
  change();
  if (anchor.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - before);
}

function offerCandidates() {
  for (const cell of document.querySelectorAll("#workbench td.iv")) {
    const variable = variableOf(cell.parentElement.querySelector("a").hash.slice(1));
    const onclick = oneClick(() => choose(variable, "keep"));
    const keep = { "aria-label": `Keep ${variable.name}`, onclick };
    cell.parentElement.cells[0].prepend(html("button", keep, "Keep"), " ");
  }
}

export function workbenchTools({ news, problem, offline, unsaved, waiting }) {
  const figure = ({ name, now, before }) =>
    html(
      "span",
      {},
      `${name} `,
      html("b", {}, now),
      before && before !== now && html("small", {}, ` was ${before}`),
    );
  const most = html("input", {
    type: "number",
    min: 1,
    value: state().most ?? "",
    "data-focus": "most",
    onchange: ({ target }) => target.reportValidity() && setMost(target.valueAsNumber || null),
  });
  const write = html(
    "button",
    { class: "main", "data-focus": "write", onclick: steps.writeCard },
    "Write the card",
  );
  const fault = offline ? `${STOPPED} ${unsaved ? UNSAVED : ""}` : problem;
  return {
    summary: [data.live.figures.map(figure), html("span", { class: "note" }, data.live.changes)],
    tools: [html("label", {}, "Most variables", most), offline ? downloadButton() : write],
    note: fault
      ? html("p", { class: "notice", role: "alert" }, fault)
      : html("p", { class: "note" }, unsaved ? "Working…" : waiting ? "Saved." : news),
  };
}
