// Which intents wait for which, from left to right.

import { Graph, layout } from "./dagre.js";
import { h, svg } from "./dom.js";
import { empty, meta } from "./parts.js";

// The layout's time grows quickly with the edges.
const [nodesMax, edgesMax] = [60, 150];
const [width, height, columnGap, rowGap] = [236, 46, 56, 16];
const titleLength = 31;

/** @type {{ key: string, graph: Graph } | null} A board is drawn again far more often than its order changes. */
let lastLayout = null;

/**
 * @param {string[]} ids
 * @param {[string, string][]} edges
 */
function laidOut(ids, edges) {
    const key = JSON.stringify([ids, edges]);
    if (lastLayout?.key !== key) {
        const graph = new Graph();
        graph.setGraph({ rankdir: "LR", nodesep: rowGap, edgesep: rowGap, ranksep: columnGap, marginx: 2, marginy: 2 });
        ids.forEach((id) => graph.setNode(id, { width, height }));
        edges.forEach(([from, to]) => graph.setEdge(from, to, {}));
        layout(graph);
        lastLayout = { key, graph };
    }
    return lastLayout.graph;
}

/**
 * An edge keeps to the row that the layout has left free for it in each column, and bends only between columns.
 * @param {Graph} graph
 * @param {[string, string]} edge
 */
function arrow(graph, [from, to]) {
    const [start, end] = [graph.node(from), graph.node(to)];
    // The layout gives a point for each gap and each column that lies between, in turn.
    const passed = graph
        .edge(from, to)
        .points.slice(1, -1)
        .filter((_, at) => at % 2 === 1);
    let [path, y] = [`M${start.x + width / 2} ${start.y}`, start.y];
    for (const point of [...passed, end]) {
        const left = point.x - width / 2;
        path += `C${left - columnGap / 2} ${y} ${left - columnGap / 2} ${point.y} ${left} ${point.y}${point === end ? "" : `h${width}`}`;
        y = point.y;
    }
    return svg("path", { d: `${path}m-6 -4l6 4l-6 4` });
}

/**
 * @param {Visit} visit
 * @param {string} id
 * @param {Intent | undefined} intent
 * @param {{ x: number, y: number }} place
 */
function node(visit, id, intent, { x, y }) {
    const letters = [...(intent?.title ?? `Intent ${id}`)];
    return svg(
        "a",
        { href: visit.to("board", id), class: `node ${intent?.state ?? ""}` },
        svg("title", {}, letters.join("")),
        svg("rect", { x, y, width, height, rx: 8 }),
        svg(
            "text",
            { x: x + 12, y: y + 19 },
            letters.length > titleLength ? `${letters.slice(0, titleLength - 1).join("")}…` : letters.join(""),
        ),
        svg(
            "text",
            { x: x + 12, y: y + 36, class: "state" },
            [`#${id}`, intent?.state, intent?.lease?.user].filter(Boolean).join(" · "),
        ),
    );
}

/**
 * @param {Visit} visit
 * @param {Intent[]} intents
 * @param {boolean} showsAll Also those that have landed, or wait for none.
 */
export function dependencyGraph(visit, intents, showsAll = false) {
    const waiting = intents.filter((intent) => showsAll || (intent.after.length > 0 && intent.state !== "landed"));
    if (waiting.length === 0) {
        return empty("No intent waits for another. To declare one that does:", 'git ft intent add "TITLE" --after ID');
    }
    const shown = waiting.slice(0, nodesMax);
    const all = shown.flatMap(({ id, after }) =>
        after.map((earlier) => /** @type {[string, string]} */ ([earlier, id])),
    );
    const edges = all.slice(0, edgesMax);
    const ids = [...new Set([...edges.flat(), ...shown.map(({ id }) => id)])];
    const graph = laidOut(ids, edges);
    const size = graph.graph();
    // The layout's size leaves out an edge that passes above or below all cards.
    const heights = [0, size.height, ...edges.flatMap(([from, to]) => graph.edge(from, to).points.map(({ y }) => y))];
    const [top, bottom] = [Math.min(...heights) - 2, Math.max(...heights) + 2];
    const nodes = ids.map((id) => {
        const { x, y } = graph.node(id);
        return node(
            visit,
            id,
            intents.find((intent) => intent.id === id),
            { x: x - width / 2, y: y - height / 2 },
        );
    });
    return h(
        "div",
        { class: "graph" },
        (waiting.length > nodesMax || all.length > edgesMax) &&
            meta("This is only a part. Each card says all that it waits for."),
        svg(
            "svg",
            {
                width: size.width,
                height: bottom - top,
                viewBox: `0 ${top} ${size.width} ${bottom - top}`,
                role: "group",
                "aria-label": "Intents, each to the right of those that it waits for",
            },
            edges.map((edge) => arrow(graph, edge)),
            nodes,
        ),
    );
}
