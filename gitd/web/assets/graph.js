// Which intents wait for which, from left to right.

import { h, svg } from "./dom.js";
import { empty, meta } from "./parts.js";

const nodesMax = 60;
const [width, height, columnGap, rowGap] = [236, 46, 56, 12];
const titleLength = 31;

/**
 * The column of each: one past the furthest that it waits for.
 * @param {Map<string, string[]>} after
 */
function columnsOf(after) {
    /** @type {Map<string, number>} */
    const columns = new Map();
    /** @param {string} id @returns {number} */
    const columnOf = (id) => {
        const column = columns.get(id) ?? Math.max(-1, ...(after.get(id) ?? []).map(columnOf)) + 1;
        columns.set(id, column);
        return column;
    };
    [...after.keys()].forEach(columnOf);
    return columns;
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
    const after = new Map(waiting.slice(0, nodesMax).map((intent) => [intent.id, intent.after.slice(0, nodesMax)]));
    /** @type {number[]} */
    const filled = [];
    const places = new Map(
        [...columnsOf(after)].map(([id, column]) => {
            const place = filled[column] ?? 0;
            filled[column] = place + 1;
            return [id, { x: 2 + column * (width + columnGap), y: 2 + place * (height + rowGap) }];
        }),
    );
    const edges = [...after].flatMap(([id, earlier]) =>
        earlier.map((other) => {
            const [from, to] = [places.get(other), places.get(id)];
            const bend = columnGap / 2;
            return (
                from &&
                to &&
                svg("path", {
                    d: `M${from.x + width} ${from.y + height / 2}H${to.x - columnGap}c${bend} 0 ${bend} ${to.y - from.y} ${columnGap} ${to.y - from.y}m-6 -4l6 4l-6 4`,
                })
            );
        }),
    );
    const size = {
        width: filled.length * (width + columnGap) - columnGap + 4,
        height: Math.max(...filled) * (height + rowGap) - rowGap + 4,
    };
    return h(
        "div",
        { class: "graph" },
        waiting.length > nodesMax && meta(`The first ${nodesMax} of those that wait`),
        svg(
            "svg",
            { ...size, role: "group", "aria-label": "Intents, each to the right of those that it waits for" },
            edges,
            [...places].map(([id, place]) =>
                node(
                    visit,
                    id,
                    intents.find((intent) => intent.id === id),
                    place,
                ),
            ),
        ),
    );
}
