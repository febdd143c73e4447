// What must be true before a request has shipped.

import { post } from "./api.js";
import { ask, confirmButton, field } from "./dialogs.js";
import { h } from "./dom.js";
import { badge, button, card, empty, meta, row, rows } from "./parts.js";

/**
 * @param {string} path
 * @param {Criterion[]} criteria
 */
function askForCriteria(path, criteria) {
    /** @param {boolean} isCommand */
    const known = (isCommand) => criteria.filter((one) => one.isCommand === isCommand).map(({ text }) => text);
    /** @param {string} typed */
    const entries = (typed) => typed.split(/\r?\n\s*\n/);
    ask(
        "What must be true",
        "Save",
        "primary",
        [
            field(
                "In words",
                h("textarea", { name: "mustBeTrue", rows: 6 }, known(false).join("\n\n")),
                "Leave an empty line between two. A model judges each by the diff, or else you do.",
            ),
            field(
                "Commands",
                h("textarea", { name: "mustPass", rows: 4 }, known(true).join("\n\n")),
                "Leave an empty line between two. Each must exit with 0 in the checks' sandbox.",
            ),
        ],
        (value) =>
            post(
                `${path}/criteria`,
                { mustBeTrue: entries(value("mustBeTrue")), mustPass: entries(value("mustPass")) },
                "PUT",
            ),
    );
}

/**
 * @param {Visit} visit
 * @param {Wish} request
 */
export function criteriaCard(visit, request) {
    const path = `/repos/${visit.repository.name}/requests/${request.id}`;
    const mayEdit =
        request.stage !== "not-built" &&
        (visit.may("admin") || (visit.may("member") && request.createdBy === visit.user));
    const items = request.criteria.map(({ text, isCommand, state, reason, quotes, model, tickedBy }) =>
        row(
            `${isCommand}-${text}`,
            isCommand ? h("code", {}, text) : text,
            [
                meta(tickedBy && `ticked by ${tickedBy}`, model, !isCommand && reason),
                (quotes.length > 0 || (isCommand && reason)) &&
                    h("pre", { class: "log", tabindex: 0 }, isCommand ? reason : quotes.join("\n")),
            ],
            mayEdit &&
                ["unmet", "undecided"].includes(state) &&
                confirmButton("Tick", `You say that this is met: ${text}`, `${path}/tick`, { text }),
            badge(state, state === "met" ? "good" : state === "open" ? "plain" : "warn"),
        ),
    );
    return card(
        "What must be true",
        mayEdit && button("Edit…", () => askForCriteria(path, request.criteria)),
        items.length > 0 ? rows(items) : empty("Nothing is listed, so it ships once its tasks have landed and passed."),
    );
}
