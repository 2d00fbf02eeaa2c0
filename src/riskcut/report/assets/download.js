// The tools of a page that has no server: it counts the edits, and gives them as a settings file.

import { isRebinned, isRechosen } from "./bins.js";
import { data } from "./data.js";
import { html, refill } from "./dom.js";
import { setHold } from "./edits.js";
import { plural } from "./format.js";
import { settingsFile } from "./settings.js";
import { fitted, onChange, state } from "./state.js";

let downloaded = fitted;

function download() {
  downloaded = state();
  const { name, text } = settingsFile(downloaded);
  const href = URL.createObjectURL(new Blob([text], { type: "application/toml" }));
  html("a", { href, download: name }).click();
}

export const downloadButton = () =>
  html(
    "button",
    { class: "main", "data-focus": "download", onclick: download },
    "Download settings",
  );

const commandBox = () => html("code", {}, settingsFile(state()).commands.join("\n"));

export function enableDownload(record) {
  const controls = html("div", { class: "controls" });
  const where = "Move the file to the folder in which this was fitted, and run the command there.";
  const draw = () => {
    refill(controls, downloadButton(), commandBox(), html("p", { class: "note" }, where));
    document.getElementById("draft").hidden = !editCounts().length;
  };
  record.querySelector(".panel:last-child").append(controls);
  onChange(draw);
  draw();
  addEventListener("beforeunload", (event) => state() === downloaded || event.preventDefault());
}

function editCounts() {
  const verbs = data.variables
    .filter(isRechosen)
    .map(({ name }) => state().choices.get(name)?.verb);
  const nWith = (verb) => verbs.filter((other) => other === verb).length;
  return [
    [data.variables.filter(isRebinned).length, "edited"],
    [nWith("keep"), "kept"],
    [nWith("drop"), "dropped"],
    [nWith(undefined), "left to the rules"],
  ].flatMap(([count, done]) => (count ? `${plural(count, "variable")} ${done}` : []));
}

export function downloadTools({ news }) {
  const hold = html("input", {
    type: "checkbox",
    checked: state().hold,
    "data-focus": "hold",
    onchange: (event) => setHold(event.target.checked),
  });
  return {
    summary: [html("b", {}, `${editCounts().join(", ") || "No edits"}. `), news],
    tools: [data.choices && html("label", {}, hold, "Hold every pick as shown"), downloadButton()],
    note: html(
      "p",
      { class: "note" },
      data.choices
        ? "The picks and the other sections are as fitted. The rerun decides. "
        : "The other sections are as fitted until the rerun. ",
      commandBox(),
    ),
  };
}
