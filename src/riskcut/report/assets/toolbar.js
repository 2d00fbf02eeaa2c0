// The bar at the foot of the page: undo and redo, and the tools of the page or of the workbench.

import { showVariable } from "./bins.js";
import { data } from "./data.js";
import { html, refill } from "./dom.js";
import { downloadTools } from "./download.js";
import { closeStep, steps } from "./edits.js";
import { onChange } from "./state.js";
import { workbenchTools } from "./workbench.js";

export function showToolbar() {
  const bar = html("aside", { id: "toolbar", "aria-label": "Edits" });
  document.body.append(bar);
  const draw = () => {
    const status = steps.status();
    const { summary, tools, note } = (data.live ? workbenchTools : downloadTools)(status);
    bar.hidden = !(data.live || status.undo || status.redo);
    bar.ariaBusy = String(Boolean(status.waiting));
    const moves = html(
      "div",
      { class: "moves" },
      mover("undo", "Undo", status),
      mover("redo", "Redo", status),
    );
    refill(
      bar,
      html(
        "div",
        {},
        html("div", { class: "summary", role: "status" }, summary),
        html("div", { class: "controls" }, moves, tools),
        note,
      ),
    );
  };
  onChange(draw);
  draw();
  addEventListener("keydown", onShortcut);
}

function mover(direction, verb, status) {
  const label = status[direction] ? `${verb}: ${status[direction]}` : verb;
  const attributes = {
    title: label,
    disabled: !status[direction] || Boolean(status.offline),
    "data-focus": `move ${direction}`,
  };
  return html("button", { ...attributes, onclick: () => move(direction) }, label);
}

async function move(direction) {
  closeStep();
  showVariable(await steps.move(direction));
}

/** A box that holds text has an undo of its own. */
function onShortcut(event) {
  const box = event.target.closest("input:not([type=radio], [type=checkbox])");
  if (!(event.ctrlKey || event.metaKey) || box?.value) return;
  const direction = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key.toLowerCase()];
  if (!direction) return;
  event.preventDefault();
  move(direction);
}
