// The changes that wait for a person, and the decision on one.

import { get, post } from "./api.js";
import { askToComment, commentView, conversationCard, inboxCard, inThreads } from "./conversation.js";
import { ask, field, reasonField } from "./dialogs.js";
import { diffView } from "./diff.js";
import { h } from "./dom.js";
import {
    ago,
    badge,
    button,
    card,
    counted,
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
} from "./parts.js";
import { previewButton } from "./previews.js";
import { needsToken } from "./signin.js";
import { askedEarlier, standing } from "./standing.js";

// Each takes a call.
const lookedUpMax = 10;

/** @type {Map<string, string>} What this visitor's rejections have taught, by proposal. */
const learnedRules = new Map();

/** @param {Outcome} outcome */
function titleOf({ subject, proposal, commitCount = 1 }) {
    return (subject ?? `Proposal ${proposal}`) + (commitCount > 1 ? ` (${commitCount} commits)` : "");
}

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
        link(visit.to("review", outcome.proposal), titleOf(outcome)),
        meta(
            outcome.message,
            `proposal ${outcome.proposal}`,
            forBranch(visit, outcome),
            outcome.user,
            ago(outcome.time),
        ),
        badge(outcome.review?.awaits === "author" ? "changes asked" : outcome.status, "warn"),
    );
}

/** @type {Map<string, string>} By the address of a review. */
const knownSubjects = new Map();

/**
 * The list has no subjects for changes that nobody was to look at.
 * @param {Visit} visit
 * @param {Outcome} outcome
 * @param {number} place
 */
async function queuedRow(visit, outcome, place) {
    const path = visit.api(`proposals/${outcome.proposal}/review`);
    if (!outcome.subject && !knownSubjects.has(path) && place < lookedUpMax) {
        knownSubjects.set(path, (await get(path)).subject);
    }
    return heldRow(visit, { subject: knownSubjects.get(path), ...outcome });
}

/**
 * @param {Visit} visit
 * @param {Outcome} outcome
 */
function askToApprove(visit, { proposal, head, version, commitCount = 1, user }) {
    const fields = [
        h(
            "p",
            {},
            commitCount > 1 ? `This approves ${counted(commitCount, "commit")}, up to ` : "This approves ",
            h("code", {}, head.slice(0, 12)),
            " as this page shows it. It is still validated as it lands.",
        ),
        document.querySelector(".split .notice.warn") && notice("warn", "The page does not show the whole change."),
        user === visit.user && notice("warn", "The change is your own, and its note will say so."),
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
        visit.may("admin") && [
            h("label", { class: "choice" }, teaches, "Add a rule, which returns every later change like this one"),
            rule,
        ],
    ];
    ask(`Reject proposal ${proposal}`, "Reject", "danger", fields, async (value) => {
        const paths = value("paths")
            .split(/\s*\n\s*/)
            .filter(Boolean);
        /** @type {{ rule?: { id: string, file: string } }} */
        const { rule: made } = await post(visit.api(`proposals/${proposal}/reject`), {
            version,
            reason: value("reason"),
            ...(value("teaches") && { rule: { forbid: value("forbid"), paths } }),
        });
        if (made) {
            learnedRules.set(proposal, `The rule ${made.id} goes into ${made.file}, and screens every later change.`);
        }
    });
}

/**
 * @param {Visit} visit
 * @param {Outcome} outcome
 */
function askForChanges(visit, { proposal, head, version }) {
    const why = reasonField(
        "What must change",
        true,
        "The author is told this, with the comments. It stays held for you.",
    );
    ask("Ask for changes", "Send it back", "primary", why, (value) =>
        post(visit.api(`proposals/${proposal}/request-changes`), { head, version, reason: value("reason") }),
    );
}

/**
 * @param {Visit} visit
 * @param {Outcome} outcome
 */
function decisionButtons(visit, outcome) {
    if (outcome.status !== "held") {
        return null;
    }
    if (outcome.follows) {
        return meta([
            "Decide on ",
            link(visit.to("review", outcome.follows), `proposal ${outcome.follows}`),
            " first.",
        ]);
    }
    return outcome.mayApprove
        ? [
              button("Reject…", () => askToReject(visit, outcome), "danger"),
              button("Ask for changes…", () => askForChanges(visit, outcome)),
              button("Approve…", () => askToApprove(visit, outcome), "primary"),
          ]
        : meta(
              outcome.user === visit.user
                  ? "A colleague decides on your own change."
                  : "It does not wait for your decision.",
          );
}

/**
 * The revision of this conversation that the browser showed before this one, if any.
 * @param {Visit} visit
 * @param {Outcome} outcome
 */
function lastLookedAt(visit, { proposal, review }) {
    const key = `fasttrunk.seen.${visit.repository.name}.${review?.earlier?.[0] ?? proposal}`;
    const [latest = "0", before = ""] = localStorage.getItem(key)?.split(" ") ?? [];
    if (Number(proposal) > Number(latest)) {
        localStorage.setItem(key, `${proposal} ${latest}`);
    }
    return Number(proposal) > Number(latest) ? latest : before;
}

/**
 * @param {Visit} visit
 * @param {Outcome} outcome
 * @param {Remark[]} comments
 */
function changes(visit, outcome, comments) {
    const { proposal, since } = outcome;
    const ref = `refs/${outcome.status === "returned" ? "returned" : "held"}/${proposal}`;
    const command = `git fetch origin ${ref} && git log -p origin/${outcome.branch}..FETCH_HEAD`;
    const threads = inThreads(comments).filter(([first]) => first?.proposal === proposal);
    /** @param {string} path @returns {import("./diff.js").Margin} */
    const marginOf = (path) => ({
        ...(visit.may("agent") && {
            choose: (line) => askToComment(visit, proposal, `Comment on ${path}:${line}`, { path, line }),
        }),
        below: (line) =>
            threads
                .filter(([first]) => first?.path === path && first.line === line)
                .flat()
                .map((comment) => commentView(visit, outcome, comment)),
    });
    return h(
        "div",
        { class: "stack" },
        since && [
            h(
                "h2",
                {},
                "Changed since ",
                link(visit.to("review", since.proposal), `proposal ${since.proposal}`),
                ", which you last saw",
            ),
            diffView(since.diff, since.omitted, command, false),
            h("h2", {}, "The whole change"),
        ],
        outcome.diff && diffView(outcome.diff, outcome.omitted, command, false, marginOf),
    );
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
async function proposalPage(visit) {
    const path = `proposals/${encodeURIComponent(visit.rest)}`;
    const since = lastLookedAt(visit, await get(visit.api(path)));
    /** @returns {Promise<[Outcome, List<Remark>]>} */
    const load = () => Promise.all([get(visit.api(`${path}/review`, { since })), get(visit.api(`${path}/comments`))]);
    /** @param {[Outcome, List<Remark>]} loaded */
    const stateOf = ([{ status, version, review }, { items }]) =>
        [status, version, review?.decisions?.length, items.length].join();
    const loaded = await load();
    const [outcome, { items: comments }] = loaded;
    const title = titleOf(outcome);
    const decisions = outcome.review?.decisions && card("Decisions", null, decisionRows(outcome.review.decisions));
    /** @type {Intent | null} */
    const intent = /^\d+$/.test(outcome.intent ?? "")
        ? await get(visit.api(`intents/${outcome.intent}`)).catch(() => null)
        : null;
    const about = card(
        "Why it was made",
        null,
        h(
            "p",
            { class: "prose" },
            [intent?.why, outcome.why].filter(Boolean).join("\n\n") || outcome.body || "No reason was given.",
        ),
        facts([["For", outcome.intent && [intentLink(visit, outcome.intent), intent && `: ${intent.title}`]]]),
    );
    return {
        title,
        still: true,
        isOutdated: async () => stateOf(await load()) !== stateOf(loaded),
        body: [
            heading(
                title,
                meta(
                    `proposal ${outcome.proposal}`,
                    forBranch(visit, outcome),
                    outcome.user,
                    outcome.worker,
                    outcome.review?.earlier && `revision ${outcome.review.earlier.length + 1}`,
                    ago(outcome.time),
                    h("span", { class: "id" }, outcome.head.slice(0, 12)),
                ),
                ["held", "queued"].includes(outcome.status) && previewButton(visit, outcome.proposal),
                decisionButtons(visit, outcome),
            ),
            await standing(visit, outcome),
            learnedRules.has(outcome.proposal) && notice("info", learnedRules.get(outcome.proposal)),
            h(
                "div",
                { class: outcome.diff ? "split" : "stack" },
                outcome.diff && changes(visit, outcome, comments),
                h(
                    "div",
                    { class: "stack" },
                    outcome.diff && about,
                    await askedEarlier(visit, outcome),
                    conversationCard(visit, outcome, comments),
                    decisions,
                ),
            ),
            outcome.status !== "held" && h("p", {}, link(visit.to("review"), "Back to the changes that are held")),
        ],
    };
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function reviewPage(visit) {
    const top = heading("Review", meta("Changes that wait for a person, or to land"));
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
            : empty(
                  "Nothing is held. The policy says what should be, and anyone can ask for a review:",
                  "git ft propose --review",
              );
    /** @type {List<Outcome> | null} */
    const queued = visit.status.queued > 0 ? await get(visit.api("proposals", { status: "queued" })) : null;
    const waiting = queued?.items.length
        ? card(
              "Queued",
              null,
              rows(await Promise.all(queued.items.map((outcome, at) => queuedRow(visit, outcome, at)))),
          )
        : null;
    return {
        title: "Review",
        body: [
            top,
            await inboxCard(visit),
            visit.status.paused && waiting,
            card("Held", null, list),
            pager(visit, held.next, "Older"),
            !visit.status.paused && waiting,
        ],
    };
}
