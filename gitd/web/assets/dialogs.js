// Everything that changes something asks first, in a dialog that redraws of the page leave alone.

import { post, Refused } from "./api.js";
import { h } from "./dom.js";
import { button, explain } from "./parts.js";

/**
 * @param {string} label
 * @param {HTMLElement} input
 * @param {string} help
 */
export function field(label, input, help = "") {
    return h("label", { class: "field" }, h("span", {}, label), input, help && h("small", {}, help));
}

/**
 * The server quotes a field by its name in the API, where the form has a label.
 * @param {HTMLFormElement} shown
 * @param {unknown} error
 */
function inFormsWords(shown, error) {
    /** @param {string} text */
    const reworded = (text) =>
        text.replace(/"(\w+)"/g, (quoted, name) => {
            const label = shown.querySelector(`.field:has([name="${name}"]) > span`)?.textContent;
            return label ? `“${label}”` : quoted;
        });
    return error instanceof Refused
        ? new Refused(error.status, { message: reworded(error.message), hint: reworded(error.hint) })
        : error;
}

/**
 * A form that shows why `work` has failed, and otherwise has the page drawn again.
 * @param {Child} fields
 * @param {Child} buttons
 * @param {(value: (name: string) => string) => Promise<unknown>} work
 */
export function form(fields, buttons, work) {
    const problem = h("div", { class: "notice bad", role: "alert", hidden: true });
    const inputs = h("fieldset", {}, fields);
    const made = h("form", {}, inputs, problem, h("div", { class: "actions" }, buttons));
    /** A dialog can be closed while it waits. @param {boolean} isBusy */
    const setBusy = (isBusy) =>
        [inputs, ...made.querySelectorAll(".actions button:not([type])")].forEach((part) =>
            part.toggleAttribute("disabled", isBusy),
        );
    made.onsubmit = async (event) => {
        event.preventDefault();
        const data = new FormData(made);
        const dialog = made.closest("dialog");
        setBusy(true);
        try {
            await work((name) => String(data.get(name) ?? "").trim());
            dialog?.close();
            dispatchEvent(new Event("changed"));
        } catch (error) {
            problem.replaceChildren(h("div", {}, explain(inFormsWords(made, error))));
            problem.hidden = false;
            if (dialog && !dialog.open) {
                open(dialog);
            }
            // What the dialog was about has moved, so the page behind it shows how it stands.
            if (error instanceof Refused && error.status === 409) {
                dispatchEvent(new Event("changed"));
            }
        }
        setBusy(false);
    };
    return made;
}

/** @param {HTMLDialogElement} dialog */
function open(dialog) {
    dialog.onclose = () => dialog.open || dialog.remove();
    document.body.append(dialog);
    dialog.showModal();
}

/**
 * @param {string} title
 * @param {string} verb
 * @param {"primary" | "danger"} kind
 * @param {Child} fields
 * @param {(value: (name: string) => string) => Promise<unknown>} work
 */
export function ask(title, verb, kind, fields, work) {
    const dialog = h("dialog", { "aria-labelledby": "question" }, h("h2", { id: "question" }, title));
    const buttons = [button("Cancel", () => dialog.close()), h("button", { class: `button ${kind}` }, verb)];
    dialog.append(form(fields, buttons, work));
    open(dialog);
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function tell(title, ...content) {
    const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title));
    dialog.append(
        h(
            "div",
            { class: "stack" },
            content,
            h(
                "div",
                { class: "actions" },
                button("Close", () => dialog.close()),
            ),
        ),
    );
    open(dialog);
}

/**
 * @param {string} label
 * @param {boolean} required
 * @param {string} help
 */
export function reasonField(label, required, help) {
    return field(label, h("textarea", { name: "reason", rows: 3, required }), help);
}

/**
 * The revert is a proposal, whose page then tells how it stands.
 * @param {Visit} visit
 * @param {Landing} landing
 */
export function revertButton(visit, landing) {
    const fields = () => [
        h("p", {}, `“${landing.subject}” is undone by a new landing. Later work stays.`),
        reasonField("Why", true, "It goes into the commit, and to whoever takes the work up again."),
    ];
    const revert = () =>
        ask(`Revert ${landing.commit.slice(0, 7)}`, "Revert", "danger", fields(), async (value) => {
            /** @type {Outcome} */
            const outcome = await post(visit.api(`landings/${landing.commit}/revert`), {
                reason: value("reason"),
                wait: false,
            });
            history.pushState(null, "", visit.to("review", outcome.proposal));
        });
    return visit.may("admin") && landing.proposal && !landing.revertedBy && button("Revert…", revert, "danger");
}

/**
 * A button for a call that takes no fields.
 * @param {string} verb
 * @param {string} question
 * @param {string} path
 * @param {object} body
 */
export function confirmButton(verb, question, path, body = {}) {
    return button(`${verb}…`, () => ask(verb, verb, "primary", h("p", {}, question), () => post(path, body)));
}
