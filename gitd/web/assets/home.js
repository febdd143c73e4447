// The front page, and what stands in for a page that needs a token.

import { askToSignIn, form, tokenField, useToken } from "./dialogs.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { badge, button, card, counted, empty, heading, link, meta, row, rows } from "./parts.js";

// Each takes a call.
const statusesMax = 30;

/** @param {Status} status */
export function healthBadge(status) {
    return status.health === "unknown" ? null : badge(status.health, status.health === "red" ? "bad" : "good");
}

/**
 * @param {string} why
 * @returns {Page}
 */
export function signInPage(why) {
    const body = h(
        "section",
        { class: "card welcome" },
        h("img", { src: "/-/icon.svg", alt: "" }),
        h("h1", {}, "Sign in to FastTrunk"),
        h("p", {}, why),
        form(tokenField(), h("button", { class: "button primary" }, "Sign in"), useToken),
    );
    return { title: "Sign in", body: [body], still: true };
}

/** @param {string} things */
export function needsToken(things) {
    return h(
        "div",
        { class: "empty" },
        h("p", {}, `${things} are shown only to those whose token covers this repository.`),
        button("Sign in…", askToSignIn, "primary"),
    );
}

/**
 * @param {Repository} repository
 * @param {number} place
 */
async function repositoryRow(repository, place) {
    /** @type {Status | null} */
    const status = place < statusesMax ? await get(`/repos/${repository.name}/status`) : null;
    const waiting = status ? status.held + status.intents.escalated : 0;
    return row(
        repository.name,
        link(`/${repository.name}`, repository.name),
        meta(
            repository.public ? "public" : "private",
            status && counted(status.landings, "landing"),
            status && `${status.queued} queued`,
        ),
        waiting > 0 && badge(`${waiting} for a person`, "warn"),
        status && healthBadge(status),
    );
}

/**
 * @param {Me | null} me
 * @param {Repository[]} repositories
 * @returns {Promise<Page>}
 */
export async function homePage(me, repositories) {
    if (!me && repositories.length === 0) {
        return signInPage("See what is landing, and what needs you.");
    }
    const list =
        repositories.length > 0
            ? rows(await Promise.all(repositories.map(repositoryRow)))
            : empty("There is no repository that you can read. On the server, make one with:", "gitd repo create NAME");
    return {
        title: "Repositories",
        body: [heading("Repositories", null), card(me ? "Yours, and public ones" : "Public ones", null, list)],
    };
}
