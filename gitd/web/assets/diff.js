// The server's diffs, as tables.

import { h } from "./dom.js";
import { notice, sentence } from "./parts.js";

// More would stall a browser, and is better read in a terminal.
const linesMax = 10000;

/**
 * @param {string} kind
 * @param {number | null} before
 * @param {number | null} after
 * @param {string} text
 */
function lineRow(kind, before, after, text) {
    return h(
        "tr",
        { class: kind },
        h("td", { class: "number" }, before),
        h("td", { class: "number" }, after),
        h("td", { class: "text" }, text),
    );
}

/**
 * Takes one hunk's lines by its counts, since a line of a file can look like a header.
 * @param {RegExpExecArray} header
 * @param {Iterator<string>} lines
 */
function hunkRows(header, lines) {
    let [before = 0, beforeLeft = 0, after = 0, afterLeft = 0] = header.slice(1).map(Number);
    const made = [lineRow("hunk", null, null, header.input)];
    while (beforeLeft > 0 || afterLeft > 0) {
        const { done, value: line } = lines.next();
        if (done) {
            break;
        }
        const [isOld, isNew] = [!line.startsWith("+"), !line.startsWith("-")];
        made.push(
            lineRow(
                isOld && isNew ? "" : isNew ? "added" : "removed",
                isOld ? before++ : null,
                isNew ? after++ : null,
                line,
            ),
        );
        beforeLeft -= Number(isOld);
        afterLeft -= Number(isNew);
    }
    return made;
}

/**
 * @param {string} before
 * @param {string} after
 */
function fileTitle(before, after) {
    return before === "/dev/null"
        ? `${after} (new)`
        : after === "/dev/null"
          ? `${before} (deleted)`
          : before === after
            ? after
            : `${before} → ${after}`;
}

/**
 * @param {string} diff
 * @param {string | null | undefined} omitted
 * @param {string} command
 */
export function diffView(diff, omitted, command) {
    const all = diff.replace(/\n$/, "").split("\n");
    const lines = all.slice(0, linesMax).values();
    const blocks = [];
    /** @type {HTMLElement} */
    let open = h("div");
    for (const line of lines) {
        const hunk = /^@@ -(\d+),(\d+) \+(\d+),(\d+) @@/.exec(line);
        if (line.startsWith("commit ")) {
            open = h("pre", { class: "message" });
            blocks.push(open);
        } else if (line.startsWith("--- ")) {
            open = h("tbody");
            const title = fileTitle(line.slice(4), String(lines.next().value ?? "").slice(4));
            blocks.push(
                h(
                    "section",
                    { class: "card" },
                    h("header", {}, h("h3", { class: "id" }, title)),
                    h("table", { class: "code" }, open),
                ),
            );
        } else if (open.tagName === "TBODY") {
            open.append(...(hunk ? hunkRows(hunk, lines) : [lineRow("hunk", null, null, line)]));
        } else if (!line.startsWith("    FT-")) {
            open.append(h("span", {}, `${line.slice(4)}\n`));
        }
    }
    blocks
        .filter((block) => block.tagName === "PRE")
        .forEach((block) => block.replaceChildren(block.textContent?.trim() ?? ""));
    const missing = all.length > linesMax ? `only the first ${linesMax} lines are shown` : omitted;
    return h(
        "div",
        { class: "stack" },
        missing &&
            notice(
                "warn",
                h("strong", {}, "This is not the whole change. "),
                sentence(missing),
                " See it with ",
                h("code", {}, command),
            ),
        blocks,
    );
}
