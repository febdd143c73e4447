// The server's diffs, as tables.

import { h } from "./dom.js";
import { notice, sentence } from "./parts.js";
import { highlighted } from "./syntax.js";

// More would stall a browser, and is better read in a terminal.
const linesMax = 10000;
// Past that, each file still gets so many, so that none goes unseen.
const lateLinesMax = 20;

/**
 * What a page adds to the lines of one file, by their numbers after the change.
 * @typedef {{ choose?: (line: number) => void, below?: (line: number) => Child[] }} Margin
 */

/**
 * @param {string} kind
 * @param {number | null} before
 * @param {number | null} after
 * @param {Child} text
 * @param {Margin} margin
 */
function lineRows(kind, before, after, text, { choose, below } = {}) {
    const number =
        after && choose
            ? h(
                  "button",
                  { type: "button", "aria-label": `Comment on line ${after}`, click: () => choose(after) },
                  after,
              )
            : after;
    const remarks = (after && below?.(after)) || [];
    return [
        h(
            "tr",
            { class: kind },
            h("td", { class: "number" }, before),
            h("td", { class: "number" }, number),
            h("td", { class: "text" }, text),
        ),
        ...(remarks.length > 0 ? [h("tr", { class: "why" }, h("td", { colspan: 3 }, remarks))] : []),
    ];
}

/**
 * Takes one hunk's lines by its counts, since a line of a file can look like a header.
 * @param {RegExpExecArray} header
 * @param {Iterator<string>} lines
 */
function takeHunk(header, lines) {
    let [, oldLeft = 0, , newLeft = 0] = header.slice(1).map(Number);
    const taken = [];
    while (oldLeft > 0 || newLeft > 0) {
        const { done, value: line } = lines.next();
        if (done) {
            break;
        }
        const [isOld, isNew] = [!/^[+\\]/.test(line), !/^[-\\]/.test(line)];
        taken.push({ line, isOld, isNew });
        [oldLeft, newLeft] = [oldLeft - Number(isOld), newLeft - Number(isNew)];
    }
    return taken;
}

/**
 * @param {RegExpExecArray} header
 * @param {Iterator<string>} lines
 * @param {number} room
 * @param {{ path: string, margin: Margin }} file
 */
function hunkRows(header, lines, room, { path, margin }) {
    let [before = 0, , after = 0] = header.slice(1).map(Number);
    const whole = takeHunk(header, lines);
    const taken = whole.slice(0, Math.max(0, room));
    /** Each side is highlighted as a text of its own. @param {"isOld" | "isNew"} side */
    const textsOf = (side) =>
        highlighted(
            path,
            taken.filter((one) => one[side]).map(({ line }) => line.slice(1).replace(/\r$/, "")),
        ).values();
    const [oldTexts, newTexts] = [textsOf("isOld"), textsOf("isNew")];
    const made = taken.flatMap(({ line, isOld, isNew }) => {
        if (!isOld && !isNew) {
            return lineRows("hunk", null, null, line);
        }
        const [oldText, newText] = [isOld && oldTexts.next().value, isNew && newTexts.next().value];
        // The server keeps a line's ending only where it makes the difference.
        const ending = line.endsWith("\r") && h("span", { class: "ending", title: "The line ends in CRLF" }, "CRLF");
        const kind = isOld && isNew ? "" : isNew ? "added" : "removed";
        return lineRows(
            kind,
            isOld ? before++ : null,
            isNew ? after++ : null,
            [line[0], isNew ? newText : oldText, ending],
            margin,
        );
    });
    return {
        rows: room < 0 ? [] : [...lineRows("hunk", null, null, header.input), ...made],
        isCut: taken.length < whole.length,
    };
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
 * How many of the diff's commits edit each file.
 * @param {string} diff
 */
function editCounts(diff) {
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const [, path = ""] of diff.matchAll(/^--- .*\n\+\+\+ (.*)$/gm)) {
        counts.set(path, (counts.get(path) ?? 0) + 1);
    }
    return counts;
}

/**
 * @param {string} diff
 * @param {string | null | undefined} omitted
 * @param {string} command
 * @param {boolean} isLanded The server's trailers are then shown elsewhere.
 * @param {(path: string) => Margin} marginOf
 */
export function diffView(diff, omitted, command, isLanded, marginOf = () => ({})) {
    const lines = diff.replace(/\n$/, "").split("\n").values();
    const cut = new Set();
    const toCome = editCounts(diff);
    let [title, shown, room] = ["", 0, 0];
    /** @type {{ path: string, margin: Margin }} */
    let file = { path: "", margin: {} };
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
            const path = String(lines.next().value ?? "").slice(4);
            title = fileTitle(line.slice(4), path);
            // A comment's line counts in the file as the last commit leaves it.
            toCome.set(path, (toCome.get(path) ?? 1) - 1);
            file = {
                path: path === "/dev/null" ? line.slice(4) : path,
                margin: toCome.get(path) ? {} : marginOf(path),
            };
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
                ? hunkRows(hunk, lines, room, file)
                : { rows: lineRows("hunk", null, null, line), isCut: false };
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
