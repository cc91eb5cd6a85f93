// Pause, step, send and go, and what the game answers.

import { byId } from "./dom.js";

export class Controls {
  constructor(ask) {
    const given = () => ({ arguments: byId("arguments").value });
    const aim = (verb) => ask({ do: verb, state: Number(byId("state").value), ...given() });
    byId("pause").onclick = () => ask({ do: this.isPaused ? "resume" : "pause" });
    byId("step").onclick = () => ask({ do: "step" });
    byId("go").onclick = () => aim("go");
    byId("force").onclick = () => aim("force");
    byId("controls").onsubmit = (event) => {
      event.preventDefault();
      if (byId("event").value) ask({ do: "send", event: byId("event").value, ...given() });
      else byId("event").focus();
    };
  }

  load(history, events) {
    byId("events").replaceChildren(...events.map((event) => new Option(event)));
    byId("state").replaceChildren(...history.boxes.slice(1).map((_, at) => new Option(history.path(at + 1), at + 1)));
  }

  show(machine, isRecording, isConnected) {
    const fields = byId("controls").firstElementChild;
    const isOff = Boolean(machine) && !machine.controls && !machine.ended;
    this.isPaused = Boolean(machine?.paused);
    fields.disabled = !(machine?.controls && isConnected);
    fields.hidden = isOff || isRecording;
    byId("no-controls").hidden = !isOff || isRecording;
    const label = this.isPaused ? "Resume" : "Pause";
    if (byId("pause").textContent !== label) byId("pause").textContent = label;
  }

  aimAt(state) {
    byId("state").value = state;
  }

  answer({ text, failed }) {
    const reply = Object.assign(byId("reply"), { textContent: text, hidden: false });
    reply.classList.toggle("failed", failed);
    clearTimeout(this.fading);
    this.fading = setTimeout(() => (reply.hidden = true), failed ? 8000 : 2500);
  }
}
