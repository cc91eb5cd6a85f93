// The connection to the game, and which machine and which moment are being looked at.

import { Controls } from "./controls.js";
import { showDetails } from "./details.js";
import { Diagram } from "./diagram.js";
import { byId, seconds } from "./dom.js";
import { History } from "./history.js";
import { Log } from "./log.js";
import { showMachines } from "./machines.js";
import { Timeline } from "./timeline.js";

let socket = null;
let machines = [];
let isRecording = false;
let chosen = null;
let history = null;
// A change and a time at or after it, or null for the present.
let moment = null;
let isDrawDue = false;

const controls = new Controls(ask);
const diagram = new Diagram((state) => controls.aimAt(state));
const log = new Log((change) => visit({ change, time: change.time }));
const timeline = new Timeline((time) => {
  const change = history?.changes[history.positionAt(time)];
  visit(change && time < history.end ? { change, time: Math.max(time, change.time) } : null);
});

const handlers = {
  machines(message) {
    ({ machines, recording: isRecording } = message);
    if (!machines.some(({ id }) => id === chosen) && machines.length) {
      choose((machines.find(({ ended }) => !ended) ?? machines[0]).id);
    }
  },
  machine({ id, figure, picture, trouble, events }) {
    if (id !== chosen) return;
    [history, moment] = [new History(figure), null];
    Object.assign(byId("trouble"), { textContent: trouble, hidden: !trouble });
    diagram.load(picture);
    timeline.load(history);
    log.load(history);
    controls.load(history, events);
  },
  progress({ id, changes, sample }) {
    if (id === chosen) history?.add(changes, sample);
  },
  reply: (message) => controls.answer(message),
};

function connect(delay = 250) {
  socket = new WebSocket(`ws://${location.host}${location.pathname.replace(/[^/]*$/, "ws")}`);
  socket.onopen = () => {
    delay = 250;
    if (chosen !== null) choose(chosen);
  };
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    handlers[message.type](message);
    drawSoon();
  };
  socket.onclose = () => {
    setTimeout(() => connect(Math.min(delay * 2, 3000)), delay);
    drawSoon();
  };
}

function ask(request) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ id: chosen, ...request }));
}

function choose(id) {
  if (socket.readyState !== WebSocket.OPEN) return;
  [chosen, history] = [id, null];
  ask({ do: "show" });
  drawSoon();
}

function visit(past) {
  moment = past;
  drawSoon();
}

function stepThrough(by) {
  const { changes } = history;
  const change = changes[Math.max((moment ? changes.indexOf(moment.change) : changes.length) + by, 0)];
  visit(change ? { change, time: change.time } : null);
}

function drawSoon() {
  if (!isDrawDue) requestAnimationFrame(draw);
  isDrawDue = true;
}

function status(machine, isConnected) {
  if (!isConnected) return "Reconnecting";
  if (isRecording) return "Recording";
  return machine?.ended ? "Ended" : machine?.paused ? "Paused" : "Live";
}

function draw() {
  isDrawDue = false;
  const machine = machines.find(({ id }) => id === chosen);
  const isConnected = socket.readyState === WebSocket.OPEN;
  byId("status").textContent = byId("status").dataset.status = status(machine, isConnected);
  byId("save").hidden = isRecording || !isConnected;
  showMachines(machines, chosen, choose);
  controls.show(machine, isRecording, isConnected);
  if (!history?.changes.length) return;
  byId("past").hidden = !moment;
  byId("past").firstChild.textContent = moment ? `As it was at ${seconds(moment.time)}` : "";
  diagram.show(moment?.change ?? history.changes.at(-1), moment ? null : history.sample);
  timeline.show(moment);
  log.show(moment);
  showDetails(history, moment);
}

byId("now").onclick = () => visit(null);
addEventListener("keydown", (event) => {
  if (!history || event.target.matches("input, select") || event.altKey || event.metaKey) return;
  if (event.key === "Escape") visit(null);
  if (event.key === "ArrowLeft") stepThrough(-1);
  if (event.key === "ArrowRight") stepThrough(1);
});
connect();
