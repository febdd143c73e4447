// The front page.

import { ask, field } from "./dialogs.js";
import { get, post } from "./api.js";
import { h } from "./dom.js";
import { badge, button, card, counted, empty, hasRole, heading, link, meta, row, rows } from "./parts.js";
import { signInPage } from "./signin.js";

// Each takes a call.
const statusesMax = 30;

/** @param {Status} status */
export function healthBadge(status) {
    return status.health === "unknown" ? null : badge(status.health, status.health === "red" ? "bad" : "good");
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
            status && link(`/${repository.name}/review`, `${status.queued} queued`),
        ),
        waiting > 0 && badge(`${waiting} for a person`, "warn"),
        status?.paused && badge("paused", "warn"),
        status?.halted && badge("halted", "bad"),
        status && healthBadge(status),
    );
}

function askForRepository() {
    const fields = [
        field("Name", h("input", { name: "name", required: true })),
        field("Trunk", h("input", { name: "trunk", placeholder: "main" }), "The branch on which changes land."),
        field(
            "Import from",
            h("input", { name: "url" }),
            "A git address to copy a history from. Leave it empty to push one later.",
        ),
        h(
            "label",
            { class: "choice" },
            h("input", { type: "checkbox", name: "public" }),
            "Anyone may read it, without signing in",
        ),
    ];
    ask("New repository", "Create", "primary", fields, async (value) => {
        await post("/repos", {
            name: value("name"),
            trunk: value("trunk") || null,
            public: value("public") !== "",
            import: value("url") ? { url: value("url") } : null,
        });
        history.pushState(null, "", `/${value("name")}`);
    });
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
            : empty(
                  "There is no repository that you can read. An admin makes one here, or on the server with:",
                  "gitd repo create NAME",
              );
    return {
        title: "Repositories",
        body: [
            heading(
                "Repositories",
                null,
                hasRole(me, "admin") && [
                    h("a", { class: "button", href: "/-/users" }, "Users"),
                    button("New repository…", askForRepository, "primary"),
                ],
            ),
            card(me ? "Yours, and public ones" : "Public ones", null, list),
        ],
    };
}
