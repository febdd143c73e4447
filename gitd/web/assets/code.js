// The map of a directory, and a file whose lines tell why they are there.

import { get } from "./api.js";
import { h, redraw } from "./dom.js";
import {
    ago,
    badge,
    card,
    commitLink,
    counted,
    empty,
    explain,
    followsTrunk,
    heading,
    intentLink,
    link,
    meta,
    nothingImported,
    pager,
    row,
    rows,
} from "./parts.js";
import { needsToken } from "./signin.js";
import { highlighted } from "./syntax.js";

/** @typedef {{ leases: [string, Intent][], landed: string[][], hot: Activity["hotFiles"] }} Marks */

/**
 * @param {string} path
 * @param {string} directory
 */
function isWithin(path, directory) {
    return directory === "" || path === directory || path.startsWith(`${directory}/`);
}

/**
 * What a lease's path stands for: a pattern is the directory before its first star.
 * @param {string} path
 */
function leased(path) {
    return (path.includes("*") ? path.replace(/[^/]*\*.*/s, "") : path).replace(/^\.(\/|$)|\/$/g, "");
}

/**
 * @param {Visit} visit
 * @returns {Promise<Marks>}
 */
async function marksOf(visit) {
    /** @type {[List<Intent>, List<Landing>, Activity]} */
    const [taken, landings, activity] = await Promise.all([
        get(visit.api("intents", { state: "taken", limit: "500" })),
        get(visit.api("landings", { limit: "30" })),
        get(visit.api("activity")),
    ]);
    return {
        leases: taken.items.flatMap((intent) =>
            intent.paths.map((path) => /** @type {[string, Intent]} */ ([leased(path), intent])),
        ),
        landed: landings.items.map((landing) => landing.paths),
        hot: activity.hotFiles,
    };
}

/**
 * @param {Visit} visit
 * @param {Marks} marks
 * @param {string} directory
 * @param {Entry} entry
 */
function cell(visit, marks, directory, entry) {
    const path = directory ? `${directory}/${entry.name}` : entry.name;
    const holders = new Set(
        marks.leases
            .filter(([held]) => isWithin(held, path) || isWithin(path, held))
            .map(([, intent]) => intent.lease?.user),
    );
    const landings = marks.landed.filter((paths) => paths.some((written) => isWithin(written, path))).length;
    const returns = marks.hot.filter((hot) => isWithin(hot.path, path)).reduce((sum, hot) => sum + hot.returns, 0);
    const words = [
        holders.size > 0 && `leased: ${holders.size > 1 ? counted(holders.size, "agent") : [...holders][0]}`,
        returns > 0 && counted(returns, "return"),
        landings > 0 && counted(landings, "landing"),
    ].filter(Boolean);
    const classes = ["cell", holders.size > 0 && "leased", returns > 0 ? "hot" : landings > 0 && "landed"].filter(
        Boolean,
    );
    return h(
        "a",
        { class: classes.join(" "), href: visit.to("code", ...path.split("/")), "data-key": entry.name },
        h("span", { class: "id" }, entry.name + (entry.kind === "directory" ? "/" : "")),
        words.length > 0 && h("small", {}, words.join(", ")),
    );
}

/**
 * @param {Visit} visit
 * @param {Marks} marks
 * @param {Directory} directory
 */
function map(visit, marks, directory) {
    const files = directory.items.filter((entry) => entry.kind !== "directory");
    const regions = directory.items
        .filter((entry) => entry.kind === "directory")
        .map(({ name, items = [], count = 0 }) => {
            const path = directory.path ? `${directory.path}/${name}` : name;
            const address = visit.to("code", ...path.split("/"));
            return card(
                link(address, `${name}/`),
                meta(counted(count, "item")),
                h(
                    "div",
                    { class: "cells" },
                    items.map((entry) => cell(visit, marks, path, entry)),
                    count > items.length && h("a", { class: "cell", href: address }, `${count - items.length} more`),
                ),
            );
        });
    return h(
        "div",
        { class: "map" },
        regions,
        files.length > 0 &&
            card(
                "Files here",
                null,
                h(
                    "div",
                    { class: "cells" },
                    files.map((entry) => cell(visit, marks, directory.path, entry)),
                ),
            ),
    );
}

/**
 * @param {Visit} visit
 * @param {Marks} marks
 * @param {string} directory
 */
function markLists(visit, marks, directory) {
    const leases = marks.leases.filter(([path]) => isWithin(path, directory) || isWithin(directory, path)).slice(0, 20);
    const hot = marks.hot.filter(({ path }) => isWithin(path, directory)).slice(0, 10);
    return h(
        "div",
        { class: "stack" },
        card(
            "Leases",
            null,
            leases.length === 0
                ? empty("Nobody holds a lease here. An agent gets one with:", "git ft take")
                : rows(
                      leases.map(([path, intent]) =>
                          row(
                              `${intent.id} ${path}`,
                              link(visit.to("board", intent.id), intent.title),
                              meta(intent.lease?.user, path || "everything"),
                          ),
                      ),
                  ),
        ),
        card(
            "Hot files",
            null,
            !visit.may("viewer")
                ? needsToken("Hot files")
                : hot.length === 0
                  ? empty("No file here has sent work back in the last hour.")
                  : rows(
                        hot.map(({ path, returns }) =>
                            row(
                                path,
                                h("span", { class: "id" }, path),
                                null,
                                badge(counted(returns, "return"), "warn"),
                            ),
                        ),
                    ),
        ),
    );
}

/**
 * @param {Visit} visit
 * @param {Origin} origin
 * @param {number} line
 */
function originView(visit, origin, line) {
    return [
        h("h3", {}, `Why line ${line} exists`),
        h("p", { class: "title" }, link(visit.to("landings", origin.commit), origin.title ?? origin.subject)),
        h(
            "p",
            { class: "prose" },
            origin.title === undefined
                ? "It came with imported history, so it has no note."
                : origin.why || "No reason was given.",
        ),
        meta(
            origin.user,
            ago(origin.time),
            origin.intent && intentLink(visit, origin.intent),
            commitLink(visit, origin.commit),
        ),
    ];
}

/**
 * Opens or closes the answer below a line.
 * @param {Visit} visit
 * @param {TextFile} file
 * @param {HTMLElement} shown
 * @param {number} line
 */
async function toggleWhy(visit, file, shown, line) {
    const wasOpen = shown.classList.contains("chosen");
    document.querySelector(".why")?.remove();
    document.querySelector(".chosen")?.classList.remove("chosen");
    if (wasOpen) {
        return;
    }
    const answer = h("div", { role: "status" }, "Looking…");
    shown.classList.add("chosen");
    shown.after(h("tr", { class: "why" }, h("td", { colspan: 2 }, answer)));
    try {
        redraw(
            answer,
            originView(
                visit,
                await get(visit.api("why", { path: file.path, line: String(line), commit: file.commit })),
                line,
            ),
        );
    } catch (error) {
        redraw(answer, explain(error));
    }
}

/**
 * The table is one stop for Tab, and the arrows move within it.
 * @param {KeyboardEvent} event
 */
function moveByArrows(event) {
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    const buttons = [...document.querySelectorAll("button")].filter((found) => found.closest(".number"));
    const from = buttons.findIndex((found) => found === event.target);
    const [left, reached] = [buttons[from], buttons[from + step]];
    if (step !== 0 && left && reached) {
        event.preventDefault();
        [left.tabIndex, reached.tabIndex] = [-1, 0];
        reached.focus();
    }
}

/**
 * @param {Visit} visit
 * @param {TextFile} file
 */
function fileView(visit, file) {
    if (!file.text) {
        const what =
            file.kind === "submodule"
                ? "This is a submodule."
                : file.bytes === 0
                  ? "This file is empty."
                  : `This file of ${counted(file.bytes, "byte")} is not UTF-8 text.`;
        return h(
            "section",
            { class: "card" },
            empty(`${what} In a clone, this tells its story:`, `git ft why ${JSON.stringify(file.path)}`),
        );
    }
    const table = h(
        "table",
        { class: "code file" },
        h(
            "tbody",
            {},
            highlighted(file.path, file.text.replace(/\r?\n$/, "").split(/\r?\n/)).map((text, at) => {
                const line = file.firstLine + at;
                /** @type {HTMLElement} */
                const shown = h(
                    "tr",
                    { click: () => getSelection()?.toString() || toggleWhy(visit, file, shown, line) },
                    h(
                        "td",
                        { class: "number" },
                        h(
                            "button",
                            {
                                type: "button",
                                tabindex: at === 0 ? 0 : -1,
                                "aria-label": `Why line ${line} exists`,
                            },
                            line,
                        ),
                    ),
                    h("td", { class: "text" }, text),
                );
                return shown;
            }),
        ),
    );
    table.onkeydown = moveByArrows;
    return card("Click a line to see why it exists", meta(["as of ", commitLink(visit, file.commit)]), table);
}

/** @param {Visit} visit */
function breadcrumbs(visit) {
    const names = visit.rest.split("/").filter(Boolean);
    return names.length === 0
        ? "Code"
        : [
              link(visit.to("code"), "Code"),
              names.map((name, at) => [
                  " / ",
                  at === names.length - 1 ? name : link(visit.to("code", ...names.slice(0, at + 1)), name),
              ]),
          ];
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function codePage(visit) {
    const title = visit.rest || "Code";
    if (!visit.status.trunk) {
        return { title, body: [heading("Code", null), h("section", { class: "card" }, nothingImported(visit))] };
    }
    /** @returns {Promise<Directory | TextFile>} */
    const load = () => get(visit.api("files", { path: visit.rest, limit: "100", cursor: visit.query.get("cursor") }));
    const place = await load();
    if (!("items" in place)) {
        return {
            title,
            still: true,
            isOutdated: followsTrunk(visit, { ...place, commit: "" }, async () => ({ ...(await load()), commit: "" })),
            body: [heading(breadcrumbs(visit), null), fileView(visit, place), pager(visit, place.next, "Later lines")],
        };
    }
    const marks = await marksOf(visit);
    const legend = h(
        "div",
        { class: "legend" },
        h("span", { class: "cell leased" }, "Leased"),
        h("span", { class: "cell landed" }, "In the last 30 landings"),
        h("span", { class: "cell hot" }, "Sent work back this hour"),
    );
    return {
        title,
        body: [
            heading(breadcrumbs(visit), null, legend),
            h("div", { class: "split" }, map(visit, marks, place), markLists(visit, marks, place.path)),
            pager(visit, place.next, "More"),
        ],
    };
}
