// The comments on a proposal and its earlier revisions, and the inbox.

import { get, post } from "./api.js";
import { ask, field } from "./dialogs.js";
import { h } from "./dom.js";
import { ago, badge, button, card, empty, link, meta, row, rows } from "./parts.js";

/**
 * @param {Visit} visit
 * @param {string} proposal
 * @param {string} title
 * @param {{ path?: string, line?: number, replyTo?: string }} place
 */
export function askToComment(visit, proposal, title, place) {
    const text = field("Comment", h("textarea", { name: "text", rows: 4, required: true }));
    ask(title, "Comment", "primary", text, (value) =>
        post(visit.api(`proposals/${proposal}/comments`), { text: value("text"), ...place }),
    );
}

/**
 * @param {Visit} visit
 * @param {Outcome} outcome
 * @param {Remark} comment
 */
export function commentView(visit, outcome, comment) {
    const reply = () => askToComment(visit, outcome.proposal, `Reply to ${comment.user}`, { replyTo: comment.id });
    return h(
        "div",
        { class: `comment ${comment.replyTo ? "reply" : ""}` },
        meta(
            h("strong", {}, comment.user),
            ago(comment.time),
            !comment.replyTo &&
                comment.path &&
                h("span", { class: "id" }, comment.path, comment.line && `:${comment.line}`),
            comment.proposal !== outcome.proposal &&
                link(visit.to("review", comment.proposal), "on an earlier revision"),
            visit.may("agent") && button("Reply…", reply, "quiet"),
        ),
        h("p", { class: "prose" }, comment.text),
    );
}

/**
 * Each reply follows the comment that began its thread.
 * @param {Remark[]} comments
 */
export function inThreads(comments) {
    /** @type {Map<string, Remark[]>} */
    const threadOf = new Map();
    for (const comment of comments) {
        const thread = threadOf.get(comment.replyTo ?? "") ?? [];
        thread.push(comment);
        threadOf.set(comment.id, thread);
    }
    return [...new Set(threadOf.values())];
}

/**
 * @param {Visit} visit
 * @param {Outcome} outcome
 * @param {Remark[]} comments
 */
export function conversationCard(visit, outcome, comments) {
    const add = button("Comment…", () => askToComment(visit, outcome.proposal, "Comment on the change", {}));
    return card(
        "Conversation",
        visit.may("agent") && add,
        comments.length === 0
            ? empty(`Nobody has commented.${outcome.diff ? " Click a line's number to comment on it." : ""}`)
            : inThreads(comments)
                  .flat()
                  .map((comment) => commentView(visit, outcome, comment)),
    );
}

/** @type {Record<string, string>} */
const inboxWords = { review: "your review", "changes-requested": "changes asked" };

/** @param {Visit} visit */
export async function inboxCard(visit) {
    /** @type {Inbox | null} */
    const inbox = visit.may("viewer") ? await get(visit.api("inbox")) : null;
    if (!inbox?.items.length) {
        return null;
    }
    const clear = () =>
        post(visit.api("inbox/read"), { upTo: inbox.lastNotice }).then(() => dispatchEvent(new Event("changed")));
    const items = inbox.items.map(({ kind, id, proposal, subject, text, time }) =>
        row(
            `${kind} ${id ?? proposal}`,
            link(visit.to("review", proposal), subject || `Proposal ${proposal}`),
            meta(text, ago(time)),
            badge(inboxWords[kind] ?? kind, kind === "commented" ? "info" : "warn"),
        ),
    );
    return card("Your inbox", inbox.lastNotice && button("Mark as read", clear), rows(items));
}
