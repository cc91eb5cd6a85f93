// Reads a JSON list of diagrams, and prints the nodes and edges that Mermaid finds in each.
import { readFileSync } from "node:fs";
import { JSDOM } from "jsdom";

globalThis.window = new JSDOM("").window;
globalThis.document = window.document;
const { default: mermaid } = await import("mermaid");

// Mermaid hides entities such as #59; from its parser in this way, and shows them as characters.
const shown = (text) =>
  String(text ?? "")
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replace(/ﬂ°°(\d+)¶ß/g, (_, code) => String.fromCodePoint(code));

const results = [];
for (const text of JSON.parse(readFileSync(0, "utf8"))) {
  try {
    await mermaid.parse(text);
    const { nodes, edges } = (await mermaid.mermaidAPI.getDiagramFromText(text)).db.getData();
    results.push({
      nodes: nodes.map((n) => ({ id: n.id, label: shown(n.label), parent: n.parentId, shape: n.shape })),
      edges: edges.map((e) => [e.start, e.end, shown(e.label)]),
    });
  } catch (error) {
    results.push({ error: error.message });
  }
}
console.log(JSON.stringify(results));
