// The active and the paused states: their clocks, timers, attributes and trees.

import { byId, element, seconds } from "./dom.js";

export function showDetails(history, moment) {
  const { sample, boxes } = history;
  const change = moment?.change ?? history.changes.at(-1);
  // Only the present is sampled. The past is known from the changes alone.
  const states = moment
    ? [...change.active, ...change.paused].map((state) => ({
      state, elapsed: history.elapsed(state, moment), timers: [], attributes: [], statuses: [],
    }))
    : sample.states;
  const cards = states
    .filter((each) => each.state > 0 || each.attributes.length || each.timers.length || each.statuses.length)
    .map((each) => card(history, each, change.paused.includes(each.state), boxes[each.state].tree));
  if (!cards.length) cards.push(element("p", "empty", "No state is active."));
  if (!moment && sample.owner.length) {
    cards.push(element("div", "card owner", element("h3", "", "Owner"), attributeList(sample.owner)));
  }
  const panel = byId("details");
  // Left alone while nothing differs, so that a paused machine's values can be selected.
  if (cards.length !== panel.childElementCount || cards.some((each, at) => !each.isEqualNode(panel.children[at]))) {
    panel.replaceChildren(...cards);
  }
}

function card(history, { state, elapsed, timers, attributes, statuses }, isPaused, tree) {
  return element("div", `card ${isPaused ? "paused" : "active"}`,
    element("h3", "",
      element("span", "name", history.name(state)),
      isPaused && element("small", "", "paused"),
      element("span", "elapsed", seconds(elapsed))),
    ...timers.map(timer),
    attributes.length && attributeList(attributes),
    ...tree.slice(0, statuses.length).map(([depth, label], row) => treeRow(depth, label, statuses[row])));
}

function timer({ label, left, total }) {
  const bar = element("progress");
  bar.value = total > 0 ? 1 - left / total : 1;
  return element("div", "timer", element("span", "", label), element("span", "left", `${seconds(left)} left`), bar);
}

function attributeList(pairs) {
  return element("dl", "", ...pairs.map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value))));
}

function treeRow(depth, label, status) {
  const row = element("div", "tree-row", element("span", "", label), element("small", "", status));
  row.dataset.status = status ?? "";
  row.style.paddingLeft = `${depth * 14}px`;
  return row;
}
