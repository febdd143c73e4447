// The overview's charts.

import { h, svg } from "./dom.js";
import { card, counted, duration, empty, meta } from "./parts.js";

/**
 * The next of 1, 2, 5, 10 and so on.
 * @param {number} value
 */
function roundAbove(value) {
    const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
    return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}

/**
 * Columns over time. Each step has one value for each layer, the tallest first.
 * @param {Activity} activity
 * @param {string} label
 * @param {number[][]} steps
 * @param {(value: number) => string} format
 */
function columns(activity, label, steps, format) {
    const top = roundAbove(Math.max(...steps.flat()));
    /** @param {number} step */
    const timeOf = (step) =>
        new Date(Date.parse(activity.start) + step * activity.stepSeconds * 1000).toLocaleTimeString([], {
            hour: "2-digit",
            minute: "2-digit",
        });
    const shapes = steps.map((values, step) =>
        svg(
            "g",
            {},
            svg("title", {}, `${timeOf(step)}: ${values.map(format).reverse().join(" to ")}`),
            values.map((value, layer) => {
                const height = value > 0 ? Math.max(1.5, (100 * value) / top) : 0;
                return svg("rect", {
                    class: layer < values.length - 1 ? "faint" : "",
                    x: step * 10 + 1,
                    width: 8,
                    y: 100 - height,
                    height,
                });
            }),
        ),
    );
    return h(
        "div",
        { class: "chart" },
        h("div", { class: "axis" }, format(top)),
        svg(
            "svg",
            { viewBox: `0 0 ${steps.length * 10} 100`, preserveAspectRatio: "none", role: "img", "aria-label": label },
            shapes,
        ),
        h("div", { class: "axis" }, h("span", {}, timeOf(0)), h("span", {}, "now")),
    );
}

/**
 * @param {string} value
 * @param {string} words
 */
function figure(value, words) {
    return h("p", { class: "figure" }, h("strong", {}, value), ` ${words}`);
}

/**
 * Labelled bars, the longest as wide as there is room.
 * @param {[Child, number, Child][]} items
 * @param {string} tone
 */
export function bars(items, tone = "") {
    const most = Math.max(1, ...items.map(([, value]) => value));
    return h(
        "ul",
        { class: `bars ${tone}` },
        items.map(([label, value, shown]) =>
            h(
                "li",
                {},
                h("span", {}, label),
                svg(
                    "svg",
                    { "aria-hidden": "true" },
                    svg("rect", { width: `${(100 * value) / most}%`, height: "100%", rx: 3 }),
                ),
                h("span", {}, shown),
            ),
        ),
    );
}

/** @param {Activity} activity */
export function charts(activity) {
    const { steps, total } = activity;
    const counts = steps.map((step) => step.landings);
    // The peak is a count that really happened: within a minute, or within one step if that is longer.
    const width = Math.ceil(60 / activity.stepSeconds);
    const peak = Math.max(...counts.map((_, at) => counts.slice(at, at + width).reduce((sum, count) => sum + count)));
    const span = Math.round((width * activity.stepSeconds) / 60);
    const waits = steps.map((step) => [step.slowWaitMs ?? 0, step.waitMs ?? 0]);
    const returns = Object.entries(total.returns).sort((one, other) => other[1] - one[1]);
    const returned = returns.reduce((sum, [, count]) => sum + count, 0);
    return h(
        "div",
        { class: "charts" },
        card(
            "Landings",
            meta(`each ${duration(activity.stepSeconds * 1000)}`),
            figure(
                peak.toLocaleString("en"),
                `in the busiest ${span === 1 ? "minute" : `${span} minutes`}, ${total.landings.toLocaleString("en")} in all`,
            ),
            columns(
                activity,
                counted(total.landings, "landing"),
                counts.map((count) => [count]),
                (count) => count.toLocaleString("en"),
            ),
        ),
        card(
            "Waiting time",
            null,
            total.waitMs === null || total.slowWaitMs === null
                ? empty("Nothing has landed in this time.")
                : [
                      figure(duration(total.waitMs), `at the median; 95% within ${duration(total.slowWaitMs)}`),
                      columns(activity, `Half landed within ${duration(total.waitMs)}`, waits, duration),
                  ],
        ),
        card(
            "Returns by cause",
            null,
            returned === 0
                ? empty("Nothing has been sent back in this time.")
                : [
                      figure(returned.toLocaleString("en"), "sent back"),
                      bars(
                          returns.map(([code, count]) => [code, count, count.toLocaleString("en")]),
                          "warn",
                      ),
                  ],
        ),
    );
}
