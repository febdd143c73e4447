// The changes that wait for a person, and the decision on one.

import { get, post } from "./api.js";
import { ask, field, reasonField } from "./dialogs.js";
import { diffView } from "./diff.js";
import { h } from "./dom.js";
import { needsToken } from "./home.js";
import {
    ago,
    badge,
    button,
    card,
    commitLink,
    decisionRows,
    empty,
    facts,
    heading,
    intentLink,
    link,
    meta,
    notice,
    pager,
    row,
    rows,
    sentence,
} from "./parts.js";

/**
 * @param {Visit} visit
 * @param {Outcome} outcome
 */
function forBranch(visit, { branch }) {
    return branch !== visit.repository.trunk && `for ${branch}`;
}

/**
 * @param {Visit} visit
 * @param {Outcome} outcome
 */
export function heldRow(visit, outcome) {
    return row(
        `proposal-${outcome.proposal}`,
        link(visit.to("review", outcome.proposal), outcome.subject ?? `Proposal ${outcome.proposal}`),
        meta(
            outcome.message,
            `proposal ${outcome.proposal}`,
            forBranch(visit, outcome),
            outcome.user,
            ago(outcome.time),
        ),
        badge("held", "warn"),
    );
}

/**
 * @param {Visit} visit
 * @param {Outcome} outcome
 */
function askToApprove(visit, { proposal, head, version }) {
    const fields = [
        h(
            "p",
            {},
            "This approves ",
            h("code", {}, head.slice(0, 12)),
            " as this page shows it, and no other commit or merge. It is still validated as it lands.",
        ),
        document.querySelector(".split .notice.warn") && notice("warn", "The page does not show the whole change."),
        reasonField("Remark (optional)", false, "It goes into the landing's note, under your name."),
    ];
    ask(`Approve proposal ${proposal}`, "Approve", "primary", fields, (value) =>
        post(visit.api(`proposals/${proposal}/approve`), { head, version, reason: value("reason") }),
    );
}

/**
 * @param {Visit} visit
 * @param {Outcome} outcome
 */
function askToReject(visit, { proposal, version, suggestedRule }) {
    const teaches = h("input", { type: "checkbox", name: "teaches" });
    const rule = h(
        "fieldset",
        { disabled: true },
        field(
            "Forbid added lines that match",
            h("input", { name: "forbid", class: "id", required: true, value: suggestedRule?.forbid }),
            "An RE2 pattern.",
        ),
        field(
            "In these paths",
            h("textarea", { name: "paths", class: "id", rows: 2 }, suggestedRule?.paths.join("\n")),
            "One to a line, as in .gitignore. None means everywhere.",
        ),
    );
    teaches.onchange = () => {
        rule.disabled = !teaches.checked;
    };
    const fields = [
        reasonField("Why", true, "The pusher is told this."),
        h("label", { class: "choice" }, teaches, "Add a rule, which returns every later change like this one"),
        rule,
    ];
    ask(`Reject proposal ${proposal}`, "Reject", "danger", fields, (value) =>
        post(visit.api(`proposals/${proposal}/reject`), {
            version,
            reason: value("reason"),
            ...(value("teaches") && {
                rule: {
                    forbid: value("forbid"),
                    paths: value("paths")
                        .split(/\s*\n\s*/)
                        .filter(Boolean),
                },
            }),
        }),
    );
}

/**
 * @param {Visit} visit
 * @param {Outcome} outcome
 */
function standing(visit, outcome) {
    const landed = outcome.commits?.at(-1);
    if (outcome.status !== "held") {
        return landed
            ? notice("good", h("strong", {}, "Landed"), " as ", commitLink(visit, landed.to), ".")
            : outcome.status === "returned"
              ? notice("bad", h("strong", {}, "Returned. "), sentence(outcome.message ?? ""))
              : notice(
                    "info",
                    h("strong", {}, "Queued."),
                    visit.status.paused
                        ? " Landing is paused."
                        : ` It is on its way to ${outcome.branch}, unless it has rivals or checks to wait for.`,
                );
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
        { class: "urgent" },
        card(
            "Why it is held",
            null,
            rows(concerns.length > 0 ? concerns : [row("message", outcome.message, meta(outcome.hint))]),
        ),
    );
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
async function proposalPage(visit) {
    /** @returns {Promise<Outcome>} */
    const load = () => get(visit.api(`proposals/${encodeURIComponent(visit.rest)}/review`));
    const outcome = await load();
    const title = /^commit .*\n {4}(.*)/.exec(outcome.diff ?? "")?.[1] ?? `Proposal ${outcome.proposal}`;
    const actions =
        outcome.status === "held" &&
        (visit.may("admin")
            ? [
                  button("Reject…", () => askToReject(visit, outcome), "danger"),
                  button("Approve…", () => askToApprove(visit, outcome), "primary"),
              ]
            : meta("Only an admin can decide."));
    const decisions = outcome.review?.decisions && card("Decisions", null, decisionRows(outcome.review.decisions));
    /** @type {Intent | null} */
    const intent = /^\d+$/.test(outcome.intent ?? "")
        ? await get(visit.api(`intents/${outcome.intent}`)).catch(() => null)
        : null;
    const about = card(
        "Why it was made",
        null,
        h("p", { class: "prose" }, [intent?.why, outcome.why].filter(Boolean).join("\n\n") || "No reason was given."),
        facts([["For", outcome.intent && [intentLink(visit, outcome.intent), intent && `: ${intent.title}`]]]),
    );
    return {
        title,
        still: true,
        isOutdated: async () => {
            const now = await load();
            return now.status !== outcome.status || now.version !== outcome.version;
        },
        body: [
            heading(
                title,
                meta(
                    `proposal ${outcome.proposal}`,
                    forBranch(visit, outcome),
                    outcome.user,
                    ago(outcome.time),
                    h("span", { class: "id" }, outcome.head.slice(0, 12)),
                ),
                actions,
            ),
            standing(visit, outcome),
            outcome.diff
                ? h(
                      "div",
                      { class: "split" },
                      diffView(
                          outcome.diff,
                          outcome.omitted,
                          `git fetch origin refs/held/${outcome.proposal} && git log -p origin/${outcome.branch}..FETCH_HEAD`,
                          false,
                      ),
                      h("div", { class: "stack" }, about, decisions),
                  )
                : decisions,
            outcome.status !== "held" && h("p", {}, link(visit.to("review"), "Back to the changes that are held")),
        ],
    };
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function reviewPage(visit) {
    const top = heading("Review", meta("Changes that the policy holds for a person"));
    if (!visit.may("viewer")) {
        return { title: "Review", body: [top, h("section", { class: "card" }, needsToken("Held changes"))] };
    }
    if (visit.rest) {
        return proposalPage(visit);
    }
    /** @type {List<Outcome>} */
    const held = await get(visit.api("proposals", { status: "held", cursor: visit.query.get("cursor") }));
    const list =
        held.items.length > 0
            ? rows(held.items.map((outcome) => heldRow(visit, outcome)))
            : empty("Nothing is held. The policy says what should be, and this writes a first one:", "git ft init");
    return { title: "Review", body: [top, h("section", { class: "card" }, list), pager(visit, held.next, "Older")] };
}
