// What the page knows of the chosen machine.

const MOST_CHANGES = 20000;

export class History {
  constructor(figure) {
    this.boxes = figure.boxes;
    this.changes = [];
    this.sample = { time: 0, states: [], owner: [] };
  }

  add(changes, sample) {
    for (const change of changes) {
      // In a long frame, one region's change may be dated before another's that came first.
      change.time = Math.max(change.time, this.changes.at(-1)?.time ?? 0);
      this.changes.push(change);
    }
    this.changes.splice(0, this.changes.length - MOST_CHANGES);
    this.sample = sample;
  }

  get start() {
    return this.changes[0]?.time ?? 0;
  }

  get end() {
    return Math.max(this.sample.time, this.changes.at(-1)?.time ?? 0);
  }

  /** The position of the last change up to that time. */
  positionAt(time) {
    return Math.max(this.changes.findLastIndex((change) => change.time <= time), 0);
  }

  path(state) {
    const box = this.boxes[state];
    return box.parent > 0 ? `${this.path(box.parent)}.${box.name}` : box.name;
  }

  /** A state's name, with its parent's. */
  name(state) {
    const { name, parent } = this.boxes[state];
    return parent > 0 ? `${this.boxes[parent].name}.${name}` : name;
  }

  /** How long a state had been active at that moment, as far back as the changes go. */
  elapsed(state, { change, time }) {
    let total = 0;
    for (let at = this.changes.indexOf(change); at >= 0; at--) {
      const { active, paused, time: since } = this.changes[at];
      if (active.includes(state)) total += time - since;
      else if (!paused.includes(state)) break;
      if (this.entersAgain(this.changes[at], state)) break;
      time = since;
    }
    return total;
  }

  entersAgain(change, state) {
    return change.source === state && change.target === state;
  }
}
