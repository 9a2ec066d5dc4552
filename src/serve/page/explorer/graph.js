// A script as a graph. Its events are links in lists, which wrap and are read out as any others; only the arrows are drawn.

import { link } from "./address.js";
import { anchor, element, named, spoken } from "./dom.js";
import { factor } from "./words.js";

/** In pixels: an arrow's head, and how far an arrow within one column swings out. */
const HEAD = 7;
const SWING = { least: 14, most: 34 };

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/** A curve that leaves `start` and reaches `end` level, each in a direction of 1 (rightwards) or -1. */
function arrow([x1, y1], [x2, y2], { leaves, arrives, reach, width, kind }) {
  const neck = x2 - arrives * HEAD;
  const group = shape("g", { class: kind });
  group.append(
    shape("path", {
      d: `M${x1} ${y1}C${x1 + leaves * reach} ${y1} ${neck - arrives * reach} ${y2} ${neck} ${y2}`,
      "stroke-width": width,
    }),
    shape("polygon", { points: `${x2},${y2} ${neck},${y2 - HEAD * 0.7} ${neck},${y2 + HEAD * 0.7}` }),
  );
  return group;
}

function drawArrows(canvas, nodes, { event, before, links }) {
  const origin = canvas.getBoundingClientRect();
  const side = (box, direction, drop = 0) => [
    (direction > 0 ? box.right : box.left) - origin.left,
    box.top + box.height / 2 + drop - origin.top,
  ];
  const strongest = Math.max(...links.map(({ strength }) => strength));
  const draw = ({ from, to, strength }) => {
    const [start, end] = [from, to].map((token) => nodes.get(token).getBoundingClientRect());
    if (from !== event.token && to !== event.token) {
      const out = before.some(({ token }) => token === from) ? -1 : 1;
      const reach = Math.min(SWING.least + (end.top - start.top) / 12, SWING.most);
      return [
        arrow(side(start, out, 8), side(end, out, -6), {
          leaves: out,
          arrives: -out,
          reach,
          width: 1.25,
          kind: "minor",
        }),
      ];
    }
    // On a narrow screen the columns stand under each other, and their order says the same.
    if (end.left <= start.right) return [];
    const style = {
      leaves: 1,
      arrives: 1,
      reach: (end.left - start.right) / 2,
      width: 1 + (3 * strength) / strongest,
      kind: "major",
    };
    return [arrow(side(start, 1), side(end, -1), style)];
  };
  canvas.replaceChildren(...links.flatMap(draw));
}

let observer;

export function graph(script) {
  const { event, before, after, links } = script;
  const labels = new Map([...before, ...after].map(({ token, label }) => [token, label]));
  const nodes = new Map([
    [event.token, element("p", "node centre", element("span", "names", ...named(event.label, event.token)))],
  ]);
  const item = ({ token, label, strength }) => {
    const next = links.filter(({ from, to }) => from === token && labels.has(to)).map(({ to }) => labels.get(to));
    const parts = [element("span", "names", ...named(label, token)), element("span", "value", factor(strength))];
    const remark = spoken(` as likely as usual${next.length ? `; often followed by ${next.join(", ")}` : ""}`);
    nodes.set(token, anchor("node", link({ event: token }), ...parts, remark));
    return element("li", "", nodes.get(token));
  };
  const column = (name, title, events) =>
    element(
      "div",
      name,
      element("h3", "", title),
      events.length ? element("ol", "", ...events.map(item)) : element("p", "note", "Nothing stands out."),
    );
  const canvas = shape("svg", { "aria-hidden": true });
  const root = element(
    "div",
    "graph",
    column("earlier", "Before", before),
    nodes.get(event.token),
    column("later", "After", after),
    canvas,
  );
  observer?.disconnect();
  observer = new ResizeObserver(() => drawArrows(canvas, nodes, script));
  observer.observe(root);
  return root;
}
