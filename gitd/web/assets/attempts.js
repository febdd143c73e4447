// What agents have tried at an intent, one after another or as rivals.

import { get, post } from "./api.js";
import { ask, field } from "./dialogs.js";
import { h } from "./dom.js";
import { ago, badge, button, card, counted, intentLink, link, meta, row, rows } from "./parts.js";
import { previewButton } from "./previews.js";

/** @param {Spend} spend */
export function dollars({ costMicros }) {
    return `$${(costMicros / 1e6).toFixed(2)}`;
}

/** @param {Spend} spend */
export function spendText(spend) {
    return [spend.costMicros > 0 && dollars(spend), spend.tokens > 0 && counted(spend.tokens, "token")]
        .filter(Boolean)
        .join(" and ");
}

/**
 * @param {Visit} visit
 * @param {string} intent
 */
export async function attemptsCard(visit, intent, title = "Attempts") {
    /** @type {List<Attempt>} */
    const { items } = await get(visit.api(`intents/${intent}/attempts`));
    /** @param {string} ending */
    const tone = (ending) =>
        ["landed", "planned"].includes(ending)
            ? "good"
            : ["waiting", "stopped", "overtaken"].includes(ending)
              ? "plain"
              : "bad";
    return (
        items.length > 0 &&
        card(
            title,
            null,
            rows(
                items.map((attempt, at) =>
                    row(
                        String(at),
                        meta(attempt.user, attempt.model, ago(attempt.time), spendText(attempt.spent)),
                        [
                            attempt.text.trim() && h("pre", { class: "quote" }, attempt.text.trim()),
                            attempt.newFiles.length > 0 && meta(`New files: ${attempt.newFiles.join(", ")}`),
                        ],
                        badge(attempt.ending, tone(attempt.ending)),
                    ),
                ),
            ),
        )
    );
}

/**
 * @param {Visit} visit
 * @param {Intent} intent
 */
export async function contestCard(visit, intent) {
    if (!intent.contest) {
        return null;
    }
    /** @type {Contest} */
    const { entrants, winner } = await get(visit.api(`intents/${intent.id}/contest`));
    return card(
        "Candidates",
        meta("by required checks, optional ones, then size"),
        rows(
            entrants.map(({ intent: id, proposal, checks, ...entrant }) => {
                const state = winner
                    ? proposal === winner
                        ? "won"
                        : "lost"
                    : !proposal
                      ? "being built"
                      : entrant.tested
                        ? "ready"
                        : "testing";
                const results = checks.map((check) =>
                    link(
                        visit.to("checks", check.run),
                        `${check.name}${check.optional ? " (optional)" : ""} ${check.ok ? "passed" : "did not pass"}`,
                    ),
                );
                return row(
                    id,
                    intentLink(visit, id),
                    [
                        meta(
                            proposal && link(visit.to("review", proposal), `proposal ${proposal}`),
                            proposal && counted(entrant.changedLines, "line"),
                            ...results,
                        ),
                        entrant.lostBecause && meta(`Lost: ${entrant.lostBecause}`),
                    ],
                    proposal && !winner && previewButton(visit, proposal),
                    badge(state, state === "won" ? "good" : "plain"),
                );
            }),
        ),
    );
}

/**
 * @param {Intent} intent
 * @param {string} path
 */
export function raceButton(intent, path) {
    const race = () =>
        ask(
            "Race several attempts",
            "Race",
            "primary",
            field(
                "Attempts",
                h("input", { name: "attempts", type: "number", min: 2, max: 8, value: 3, required: true }),
                "Each is built and tested, and only the best lands.",
            ),
            (value) => post(`${path}/contest`, { attempts: Number(value("attempts")) }),
        );
    return (
        intent.kind !== "plan" &&
        !intent.contest &&
        ["blocked", "open", "taken"].includes(intent.state) &&
        button("Race…", race)
    );
}
