// The list of the latest reads. It holds still while paused, pointed at or focused.

import { clockTime } from "./clock.js";

const MAX_ROWS = 60;
const BUSY_NOTE_MS = 10_000;
const STATES = {
  flowing: "Connected",
  held: "Held while you point",
  paused: "Paused",
  lost: "Disconnected",
};

export function openStream(nameOf) {
  const body = document.getElementById("reads");
  const button = document.getElementById("pause");
  const label = document.getElementById("stream-state");
  const busyNote = document.getElementById("skipped");
  const hasPlates = Boolean(document.getElementById("vehicle"));
  let waiting = [];
  let replaces = false;
  let isPaused = false;
  let isPointedAt = false;
  let isConnected = null;
  let busyTimer;

  function state() {
    if (!isConnected) return "lost";
    if (isPaused) return "paused";
    return isPointedAt || body.querySelector(":focus-visible") ? "held" : "flowing";
  }

  function show() {
    if (isConnected === null) return;
    const now = state();
    if (label.dataset.state !== now) label.textContent = STATES[(label.dataset.state = now)];
    if (now !== "flowing" || !waiting.length) return;
    const rows = waiting.reverse().map((read) => row(read, nameOf, hasPlates, !replaces));
    if (replaces) body.replaceChildren();
    body.prepend(...rows);
    while (body.rows.length > MAX_ROWS) body.lastElementChild.remove();
    waiting = [];
    replaces = false;
  }

  button.addEventListener("click", () => {
    isPaused = !isPaused;
    button.textContent = isPaused ? "Resume" : "Pause";
    show();
  });
  for (const type of ["pointerenter", "pointerleave"]) {
    body.addEventListener(type, () => {
      isPointedAt = type === "pointerenter";
      show();
    });
  }
  for (const type of ["focusin", "focusout"]) body.addEventListener(type, () => setTimeout(show));

  return {
    add({ reads, skipped }, isFirst) {
      if (isFirst && reads.length) [waiting, replaces] = [[], true];
      waiting = [...waiting, ...reads].slice(-MAX_ROWS);
      if (!isFirst && (skipped || reads.length > MAX_ROWS)) {
        busyNote.hidden = false;
        clearTimeout(busyTimer);
        busyTimer = setTimeout(() => (busyNote.hidden = true), BUSY_NOTE_MS);
      }
      show();
    },
    setConnected(value) {
      isConnected = value;
      show();
    },
  };
}

function row(read, nameOf, hasPlates, isFresh) {
  const tr = document.createElement("tr");
  const cell = (content, className = "") => {
    const td = Object.assign(tr.insertCell(), { className });
    td.append(content);
    return td;
  };
  tr.classList.toggle("fresh", isFresh);
  cell(clockTime(read.time), "muted");
  if (hasPlates) cell(read.plate ? plateLink(read) : "not read", "muted");
  cell(nameOf(read.checkpoint)).title = nameOf(read.checkpoint);
  cell(read.speed === null ? "–" : Math.round(read.speed), "number");
  return tr;
}

function plateLink({ plate, time }) {
  const href = `/track?${new URLSearchParams({ plate, at: time })}`;
  return Object.assign(document.createElement("a"), { className: "plate", href, textContent: plate });
}
