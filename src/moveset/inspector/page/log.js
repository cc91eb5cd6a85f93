// The changes, newest first, each with its cause.

import { byId, element, seconds } from "./dom.js";

const MOST_ROWS = 200;
const CAUSES = { watch: "watching began", exception: "a hook raised an exception" };

export class Log {
  constructor(onChange) {
    this.list = byId("log");
    this.onChange = onChange;
  }

  load(history) {
    this.history = history;
    this.clear();
  }

  clear() {
    this.newest = 0;
    this.list.replaceChildren();
  }

  /** In the past the rows stand still, so that they can be read. */
  show(moment) {
    const { changes } = this.history;
    const rowOf = () => [...this.list.children].find((row) => row.change === moment?.change);
    if (!moment) {
      this.extend(changes.slice(-MOST_ROWS));
    } else if (!rowOf()) {
      const first = Math.max(changes.indexOf(moment.change) - MOST_ROWS / 2, 0);
      this.clear();
      this.extend(changes.slice(first, first + MOST_ROWS));
    }
    if (moment === this.moment) return;
    this.moment = moment;
    this.list.querySelector(".chosen")?.classList.remove("chosen");
    rowOf()?.classList.add("chosen");
    const top = rowOf()?.offsetTop ?? 0;
    const { scrollTop, clientHeight } = this.list;
    if (top < scrollTop || top > scrollTop + clientHeight - 50) this.list.scrollTop = top - clientHeight / 3;
  }

  extend(changes) {
    for (const change of changes.filter(({ number }) => number > this.newest)) {
      this.list.prepend(this.row(change));
      this.newest = change.number;
    }
    while (this.list.childElementCount > MOST_ROWS) this.list.lastChild.remove();
  }

  row(change) {
    const { source, target, place } = change;
    const nowhere = change.cause === "watch" ? "not running" : "stopped";
    const where = element("span", "place", change.from_page && !place ? "this page" : place.split(/[\\/]/).at(-1));
    where.title = place;
    const row = element("button", "change",
      element("span", "when", seconds(change.time)),
      element("span", "route",
        source !== null && element("span", "source", `${this.history.name(source)} → `),
        element("b", "target", target === null ? nowhere : this.history.name(target)),
        change.arguments && element("code", "arguments", ` (${change.arguments})`)),
      element("span", "why", element("span", "cause", Object.hasOwn(CAUSES, change.cause) ? CAUSES[change.cause] : change.cause), where));
    row.title = target === null ? "" : this.history.path(target);
    row.change = change;
    row.onclick = () => this.onChange(change);
    return row;
  }
}
