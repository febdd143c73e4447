// The server's diffs, as tables.

import { h } from "./dom.js";
import { notice, sentence } from "./parts.js";

// More would stall a browser, and is better read in a terminal.
const linesMax = 10000;
// Past that, each file still gets so many, so that none goes unseen.
const lateLinesMax = 20;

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
 * @param {number} room
 */
function hunkRows(header, lines, room) {
    let [before = 0, beforeLeft = 0, after = 0, afterLeft = 0] = header.slice(1).map(Number);
    /** @type {(HTMLElement | null)[]} */
    const made = [lineRow("hunk", null, null, header.input)];
    let isCut = false;
    while (beforeLeft > 0 || afterLeft > 0) {
        const { done, value: line } = lines.next();
        if (done) {
            break;
        }
        const [isOld, isNew] = [!line.startsWith("+"), !line.startsWith("-")];
        isCut = made.length > room;
        made.push(
            isCut
                ? null
                : lineRow(
                      isOld && isNew ? "" : isNew ? "added" : "removed",
                      isOld ? before++ : null,
                      isNew ? after++ : null,
                      line,
                  ),
        );
        beforeLeft -= Number(isOld);
        afterLeft -= Number(isNew);
    }
    return { rows: made.slice(0, Math.max(0, room + 1)).filter((found) => found !== null), isCut };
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
 * @param {boolean} isLanded The server's trailers are then shown elsewhere.
 */
export function diffView(diff, omitted, command, isLanded) {
    const lines = diff.replace(/\n$/, "").split("\n").values();
    const cut = new Set();
    let [title, shown, room] = ["", 0, 0];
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
            room = Math.max(lateLinesMax, linesMax - shown);
            title = fileTitle(line.slice(4), String(lines.next().value ?? "").slice(4));
            blocks.push(
                h(
                    "section",
                    { class: "card" },
                    h("header", {}, h("h3", { class: "id" }, title)),
                    h("table", { class: "code" }, open),
                ),
            );
        } else if (open.tagName === "TBODY") {
            const { rows, isCut } = hunk
                ? hunkRows(hunk, lines, room)
                : { rows: [lineRow("hunk", null, null, line)], isCut: false };
            open.append(...rows);
            [shown, room] = [shown + rows.length, room - rows.length];
            if (isCut) {
                cut.add(title);
            }
        } else if (!(isLanded && line.startsWith("    FT-"))) {
            open.append(h("span", {}, `${line.slice(4)}\n`));
        }
    }
    blocks
        .filter((block) => block.tagName === "PRE")
        .forEach((block) => block.replaceChildren(block.textContent?.trim() ?? ""));
    const missing = [cut.size > 0 && `the end of ${[...cut].slice(0, 10).join(", ")} is left out`, omitted]
        .filter(Boolean)
        .join(", and ");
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
