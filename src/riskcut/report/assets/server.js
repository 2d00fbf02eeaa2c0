// The history of the workbench, which its server keeps. The page shows an edit at once, sends the
// edits one by one, and then asks for the report of the new card.

import { data, takeData } from "./data.js";
import { changesBetween } from "./settings.js";
import { fittedState, setState, state } from "./state.js";

const [POLL_MS, TYPING_MS] = [1000, 1500];
const NO_ANSWER = new Error("The workbench does not answer.");
const unsent = [];
const reportListeners = [];
let known = data.live?.status;
// The revision that the next edit builds on, and the one whose report is shown.
let [basis, shownRevision] = [known?.revision, known?.revision];
let [busy, offline, reverting] = [false, false, false];
let [refusal, typedAt] = ["", 0];

export const onReport = (listener) => reportListeners.push(listener);

export const serverHistory = {
  record(step, next) {
    const changes = changesBetween(state(), next);
    const last = unsent.at(-1);
    // The first in the queue may be on its way already.
    const joins = unsent.length > 1 && last.step?.gesture === step.gesture;
    const earlier = joins ? unsent.pop().changes : [];
    unsent.push({ path: "edit", step, changes: [...earlier, ...changes] });
    refusal = "";
    typedAt = step.typing ? Date.now() : 0;
    setState(next, step.subject);
    exchange();
  },

  move: (direction) => request(direction),
  writeCard: () => request("write"),

  status: () => ({
    ...known,
    problem: refusal || known.problem,
    offline,
    unsaved: unsent.some(({ step }) => step),
    waiting: unsent.length > 0 || reverting || shownRevision !== known.revision,
  }),
};

/** Gives the variable that it changed, if any. */
function request(path) {
  return new Promise((resolve) => {
    unsent.push({ path, resolve });
    [refusal, typedAt] = ["", 0];
    setState(state());
    exchange();
  });
}

function forget(isUnwanted) {
  unsent.splice(0, Infinity, ...unsent.filter((next) => !isUnwanted(next)));
}

async function ask(path, body) {
  const token = new URLSearchParams(location.search).get("token");
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const post = body && { method: "POST", body: JSON.stringify(body) };
  try {
    const response = await fetch(path, { headers, ...post });
    if (response.ok) return await response.json();
  } catch {
    // It has stopped, or the tunnel to it has.
  }
  throw NO_ANSWER;
}

async function exchange() {
  if (busy) return;
  busy = true;
  const before = JSON.stringify(serverHistory.status());
  try {
    do {
      while (unsent.length) await sendFirst();
      if (Date.now() - typedAt > TYPING_MS) await fetchReport();
    } while (unsent.length);
    offline = false;
  } catch (error) {
    if (error !== NO_ANSWER) reportError(error);
    // Edits stay, for the next poll to send. An undo or a write must not happen long after its click.
    offline = true;
    forget(({ step }) => !step);
  }
  busy = false;
  if (JSON.stringify(serverHistory.status()) !== before) setState(state());
}

async function sendFirst() {
  const { path, step, changes, resolve } = unsent[0];
  // An undo is of the step that its button named.
  const revision = step ? basis : known.revision;
  const { refused, ...status } = await ask(path, { ...step, changes, revision });
  unsent.shift();
  known = status;
  resolve?.(refused ? undefined : status.subject);
  if (refused) {
    // The edits that followed it were made on top of it.
    if (step) forget((next) => next.step && next.step.subject === step.subject);
    [refusal, reverting, typedAt] = [refused, true, 0];
  } else if (step && status.revision <= basis + 1) {
    basis = status.revision;
  }
}

async function fetchReport() {
  const { status, report } = await ask(`report?shown=${shownRevision}`);
  if (unsent.length) return;
  known = status;
  if (!report && !reverting) return;
  basis = shownRevision = status.revision;
  reverting = false;
  if (report) {
    takeData(report.data);
    for (const listener of reportListeners) listener(report.markup);
  }
  setState(fittedState());
}

export function startPolling() {
  setInterval(() => (document.hidden && !unsent.length) || exchange(), POLL_MS);
  addEventListener("focus", exchange);
}
