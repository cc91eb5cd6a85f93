// The picture that Graphviz laid out: lighting it, and moving about in it.

import { byId, onDrag } from "./dom.js";

const STATUSES = ["running", "success", "failure"];

export class Diagram {
  constructor(onState) {
    this.frame = byId("diagram");
    this.picture = null;
    // Null while the whole picture is fitted to the frame.
    this.view = null;
    this.frame.addEventListener("wheel", (event) => {
      event.preventDefault();
      const { left, top } = this.frame.getBoundingClientRect();
      this.zoom(Math.exp(-event.deltaY / 500), event.clientX - left, event.clientY - top);
    }, { passive: false });
    onDrag(this.frame, (dx, dy) => this.pan(dx, dy), (event) => {
      const name = [...(event.target.closest(".state")?.classList ?? [])].find((c) => /^s\d+$/.test(c));
      if (name) onState(Number(name.slice(1)));
    });
    byId("zoom-in").onclick = () => this.zoom(1.3);
    byId("zoom-out").onclick = () => this.zoom(1 / 1.3);
    byId("fit").onclick = () => this.place(null);
    byId("find").onclick = () => this.findActive();
    new ResizeObserver(() => this.place(this.view)).observe(this.frame);
  }

  load(markup) {
    if (markup === this.markup) return;
    this.markup = markup;
    this.picture = markup ? new DOMParser().parseFromString(markup, "image/svg+xml").documentElement : null;
    this.frame.replaceChildren(...(this.picture ? [this.picture] : []));
    if (!this.picture) return;
    const { width, height } = this.picture.viewBox.baseVal;
    this.size = { width, height };
    this.picture.removeAttribute("width");
    this.picture.removeAttribute("height");
    this.place(null);
  }

  show(change, sample) {
    if (!this.picture) return;
    this.mark("active", change.active.map((state) => `.s${state}`));
    this.mark("paused", change.paused.map((state) => `.s${state}`));
    if (change !== this.change) {
      this.change = change;
      this.mark("taken", []);
      // Reading the layout lets the flash start again when the same edge is taken twice.
      this.picture.getBoundingClientRect();
      this.mark("taken", change.link === null ? [] : [`.l${change.link}`]);
    }
    for (const status of STATUSES) {
      this.mark(status, (sample?.states ?? []).flatMap(({ state, statuses }) =>
        statuses.flatMap((each, row) => (each === status ? [`#a_t${state}_${row}`] : []))));
    }
  }

  mark(name, selectors) {
    const wanted = new Set(selectors.length ? this.picture.querySelectorAll(selectors.join()) : []);
    for (const part of this.picture.querySelectorAll(`.${name}`)) part.classList.toggle(name, wanted.has(part));
    for (const part of wanted) part.classList.add(name);
  }

  fitted() {
    const { clientWidth, clientHeight } = this.frame;
    const { width, height } = this.size;
    const scale = Math.min(clientWidth / width, (clientHeight - 36) / height, 1.5);
    return { scale, x: (clientWidth - width * scale) / 2, y: (clientHeight - 36 - height * scale) / 2 };
  }

  pan(dx, dy) {
    if (!this.picture) return;
    const { scale, x, y } = this.view ?? this.fitted();
    this.place({ scale, x: x + dx, y: y + dy });
  }

  zoom(factor, atX = this.frame.clientWidth / 2, atY = this.frame.clientHeight / 2) {
    if (!this.picture) return;
    const { scale, x, y } = this.view ?? this.fitted();
    const by = Math.min(Math.max(scale * factor, this.fitted().scale / 2), 5) / scale;
    this.place({ scale: scale * by, x: atX - (atX - x) * by, y: atY - (atY - y) * by });
  }

  findActive() {
    const boxes = [...this.frame.querySelectorAll(".node.active")].map((node) => node.getBoundingClientRect());
    if (!boxes.length) return;
    const [left, top] = ["left", "top"].map((side) => Math.min(...boxes.map((box) => box[side])));
    const [right, bottom] = ["right", "bottom"].map((side) => Math.max(...boxes.map((box) => box[side])));
    const frame = this.frame.getBoundingClientRect();
    this.pan((frame.left + frame.right - left - right) / 2, (frame.top + frame.bottom - top - bottom) / 2);
    this.zoom(Math.min(0.8 * frame.width / (right - left), 0.8 * frame.height / (bottom - top), 1.1 / this.view.scale));
  }

  place(view) {
    this.view = view;
    if (!this.picture || this.frame.clientHeight < 40) return;
    const { scale, x, y } = view ?? this.fitted();
    const box = [-x, -y, this.frame.clientWidth, this.frame.clientHeight];
    this.picture.setAttribute("viewBox", box.map((length) => length / scale).join(" "));
  }
}
