// The list of watched machines. Its rows last, so that a click lands while their text changes.

import { byId, element } from "./dom.js";

const rows = new Map();

export function showMachines(machines, chosen, onChoice) {
  const ids = new Set(machines.map(({ id }) => id));
  for (const [id, row] of rows) {
    if (!ids.has(id)) {
      row.remove();
      rows.delete(id);
    }
  }
  for (const { id, name, leaves, paused, ended } of machines) {
    if (!rows.has(id)) {
      rows.set(id, element("button", "machine", element("b"), element("span")));
      rows.get(id).onclick = () => onChoice(id);
      byId("machines").append(rows.get(id));
    }
    const row = rows.get(id);
    row.firstChild.textContent = name;
    row.lastChild.textContent = row.title = ended ? "ended" : leaves || "not running";
    for (const [mark, applies] of Object.entries({ chosen: id === chosen, paused, ended })) {
      row.classList.toggle(mark, applies);
    }
  }
}
