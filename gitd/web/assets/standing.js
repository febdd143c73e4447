// How a proposal stands: why it is held, or what became of it.

import { get } from "./api.js";
import { h } from "./dom.js";
import { badge, card, commitLink, link, meta, notice, row, rows, sentence } from "./parts.js";

// Each takes a call.
const lookedUpMax = 10;

/**
 * Each path that has stopped a proposal, with the landing that is in the way.
 * @param {Visit} visit
 * @param {Outcome} outcome
 */
async function obstacles(visit, { paths = [], log, run }) {
    const commits = [...new Set(paths.flatMap(({ movedBy }) => movedBy ?? []))].slice(0, lookedUpMax);
    /** @type {(Landing | null)[]} */
    const landings = await Promise.all(commits.map((commit) => get(visit.api(`landings/${commit}`)).catch(() => null)));
    const items = paths.map(({ path, reason, movedBy, diff, hunks }, at) => {
        const landing = landings.find((known) => known?.commit === movedBy);
        return row(String(at), `${path} ${reason}`, [
            movedBy &&
                meta(
                    ["in the way: ", commitLink(visit, movedBy)],
                    landing && link(visit.to("landings", movedBy), landing.subject),
                    landing?.user,
                ),
            (diff || hunks) && h("pre", { class: "quote" }, diff || hunks),
        ]);
    });
    return [
        items.length > 0 && card("What is in the way", null, rows(items)),
        log &&
            card(
                "The end of the log",
                run && link(visit.to("checks", run), `Run ${run}`),
                h("pre", { class: "log" }, log),
            ),
    ];
}

/**
 * @param {Visit} visit
 * @param {Outcome} outcome
 */
async function unheld(visit, outcome) {
    const landed = outcome.commits?.at(-1);
    if (landed) {
        return notice(
            "good",
            h("strong", {}, "Landed"),
            " as ",
            commitLink(visit, landed.to),
            ", which has its diff and its note.",
        );
    }
    if (outcome.status === "queued") {
        const why = visit.status.paused
            ? " Landing is paused."
            : ` It is on its way to ${outcome.branch}, unless it has rivals or checks to wait for.`;
        return notice("info", h("strong", {}, "Queued."), why);
    }
    const next = outcome.code === "withdrawn" && /^proposal (\d+) replaced it/.exec(outcome.message ?? "")?.[1];
    if (next) {
        return notice(
            "info",
            h("strong", {}, "Revised."),
            " It goes on as ",
            link(visit.to("review", next), `proposal ${next}`),
            ".",
        );
    }
    return [
        notice("bad", h("strong", {}, "Returned. "), sentence(outcome.message ?? "")),
        !outcome.diff && meta("Its diff is not kept, or is only for its own user and for admins."),
        await obstacles(visit, outcome),
        outcome.hint && card("What its pusher was told to do", null, h("p", { class: "prose id" }, outcome.hint)),
    ];
}

/**
 * The latest changes that were asked of its earlier revisions.
 * @param {Visit} visit
 * @param {Outcome} outcome
 */
export async function askedEarlier(visit, { review }) {
    /** @type {(Outcome | null)[]} One is forgotten after a week. */
    const earlier = await Promise.all(
        (review?.earlier ?? []).slice(-lookedUpMax).map((id) => get(visit.api(`proposals/${id}`)).catch(() => null)),
    );
    const asked = earlier.flatMap((one) =>
        (one?.review?.decisions ?? [])
            .filter(({ layer, action }) => layer === "human" && action !== "approve")
            .map(({ by, reason }, at) =>
                row(
                    `${one?.proposal} ${at}`,
                    reason,
                    meta(by, one && link(visit.to("review", one.proposal), `proposal ${one.proposal}`)),
                ),
            ),
    );
    return asked.length > 0 && card("Asked of earlier revisions", null, rows(asked));
}

/**
 * @param {Visit} visit
 * @param {Outcome} outcome
 */
export async function standing(visit, outcome) {
    if (outcome.status !== "held") {
        return unheld(visit, outcome);
    }
    const concerns = (outcome.review?.concerns ?? []).map((concern, at) =>
        row(
            String(at),
            concern.message,
            concern.lines && h("pre", { class: "quote" }, concern.lines),
            badge(concern.check, "warn"),
        ),
    );
    return h(
        "div",
        { class: "urgent stack" },
        outcome.review?.awaits === "author" &&
            notice("warn", h("strong", {}, "It waits for its author. "), outcome.message),
        card(
            "Why it is held",
            null,
            rows(concerns.length > 0 ? concerns : [row("message", outcome.message, meta(outcome.hint))]),
        ),
    );
}
