// The server's users, and one user's tokens and SSH keys.

import { get, getAll, post } from "./api.js";
import { ask, field, tell } from "./dialogs.js";
import { h } from "./dom.js";
import { ago, badge, button, card, empty, facts, hasRole, heading, link, meta, roles, row, rows } from "./parts.js";

const secondsInDay = 86400;

/** @param {string} text */
function listIn(text) {
    return text.split(/[\s,]+/).filter(Boolean);
}

/** @param {string[] | null} repos */
function reachText(repos) {
    return repos ? repos.join(", ") || "no repository" : "all repositories";
}

/**
 * @param {string} role
 * @param {string[] | null} repos
 * @param {string} highest
 */
function accessFields(role, repos, highest) {
    const choices = roles
        .slice(0, roles.indexOf(highest) + 1)
        .map((name) => h("option", { selected: name === role }, name));
    const named = h("input", { name: "repos", value: repos?.join(", "), disabled: !repos });
    const all = h("input", { type: "checkbox", name: "all", checked: !repos });
    all.onchange = () => {
        named.disabled = all.checked;
    };
    return [
        field("Role", h("select", { name: "role" }, choices)),
        h("label", { class: "choice" }, all, "All repositories, present and future"),
        field("Repositories", named, "Their names, with commas between."),
    ];
}

/** @param {(name: string) => string} value */
function accessIn(value) {
    return { role: value("role"), repos: value("all") ? null : listIn(value("repos")) };
}

/** @param {{ token: string }} made */
function showOnce({ token }) {
    tell(
        "The new token",
        h("p", {}, "Copy it now. It is never shown again."),
        h("pre", { class: "quote secret" }, token),
    );
}

/** An admin manages lower roles. @param {Me} me */
function highestManaged(me) {
    return me.role === "owner" ? "owner" : "member";
}

/** @param {Me} me */
function askForUser(me) {
    const fields = [
        field("Name", h("input", { name: "name", required: true })),
        accessFields("agent", me.repos, highestManaged(me)),
    ];
    ask("New user", "Add", "primary", fields, async (value) =>
        showOnce(await post("/users", { name: value("name"), ...accessIn(value) })),
    );
}

/**
 * @param {Me} me
 * @param {User} user
 */
function askToChange(me, user) {
    const fields = [
        accessFields(user.role, user.repos, highestManaged(me)),
        field(
            "Groups",
            h("input", { name: "groups", value: user.groups.join(", ") }),
            "The teams that CODEOWNERS names.",
        ),
        field(
            "Sponsor",
            h("input", { name: "sponsor", value: user.sponsor }),
            "The person who answers for its landings.",
        ),
        field(
            "Identity",
            h("input", { name: "identity", value: user.identity }),
            "Who signs in as it through the provider, which then sets its role and groups.",
        ),
    ];
    ask(`Change ${user.name}`, "Save", "primary", fields, (value) => {
        const groups = value("groups")
            .split(/\s*,\s*/)
            .filter(Boolean);
        return post(
            `/users/${user.name}`,
            { ...accessIn(value), groups, sponsor: value("sponsor"), identity: value("identity") },
            "PATCH",
        );
    });
}

/** @param {User} user */
function askForToken(user) {
    const fields = [
        field("Label", h("input", { name: "label", required: true }), "Where it is used."),
        accessFields(user.role, user.repos, user.role),
        field(
            "Days",
            h("input", { name: "seconds", type: "number", min: 1, max: 36500, value: 90 }),
            "Empty for no end.",
        ),
    ];
    ask("New token", "Make", "primary", fields, async (value) => {
        const seconds = Number(value("seconds")) * secondsInDay || null;
        showOnce(await post(`/users/${user.name}/tokens`, { label: value("label"), ...accessIn(value), seconds }));
    });
}

/** @param {User} user */
function askForKey(user) {
    const key = field(
        "Public key",
        h("textarea", { name: "key", class: "id", rows: 4, required: true }),
        "The line in a .pub file.",
    );
    ask("New SSH key", "Add", "primary", key, (value) => post(`/users/${user.name}/ssh-keys`, { key: value("key") }));
}

/**
 * @param {string} verb
 * @param {string} question
 * @param {string} path
 * @param {() => void} then
 */
function removeButton(verb, question, path, then = () => {}) {
    return button(
        `${verb}…`,
        () => ask(verb, verb, "danger", h("p", {}, question), () => post(path, {}, "DELETE").then(then)),
        "danger",
    );
}

/**
 * @param {Me} me
 * @param {Token} token
 */
function tokenRow(me, { id, label, role, repos, created, expires }) {
    return row(
        id,
        label || id,
        meta(
            h("span", { class: "id" }, id),
            role,
            reachText(repos),
            ["made ", ago(created)],
            expires && `until ${expires.slice(0, 10)}`,
        ),
        id === me.tokenId && badge("this session", "info"),
        removeButton("Revoke", "It stops working, with every token that was made from it.", `/tokens/${id}`),
    );
}

/**
 * @param {Me} me
 * @param {string} name
 * @returns {Promise<Page>}
 */
async function userPage(me, name) {
    /** @type {[User, Token[]]} */
    const [user, all] = await Promise.all([
        get(`/users/${encodeURIComponent(name)}`),
        getAll(`/tokens?limit=1000&user=${encodeURIComponent(name)}`),
    ]);
    const tokens = all.filter(({ expires }) => !expires || Date.parse(expires) > Date.now());
    const isManaged =
        name !== me.user && hasRole(me, "admin") && roles.indexOf(user.role) <= roles.indexOf(highestManaged(me));
    const mayAdd = isManaged || name === me.user;
    const actions = isManaged &&
        name !== "owner" && [
            removeButton(
                "Remove",
                "Its tokens and keys go too, and what it has queued is returned.",
                `/users/${name}`,
                () => history.pushState(null, "", "/-/users"),
            ),
            button("Change…", () => askToChange(me, user)),
        ];
    const keys = user.sshKeys.map(({ id, label, fingerprint }) =>
        row(
            id,
            label || id,
            meta(h("span", { class: "id" }, fingerprint)),
            removeButton("Remove key", "It stops working.", `/users/${name}/ssh-keys/${id}`),
        ),
    );
    const details = facts([
        ["Role", user.role],
        ["Reaches", reachText(user.repos)],
        ["Groups", user.groups.join(", ")],
        ["Sponsor", user.sponsor],
        ["Identity", user.identity],
    ]);
    const credentials = h(
        "div",
        { class: "stack" },
        card(
            "Tokens",
            mayAdd && button("New token…", () => askForToken(user)),
            tokens.length > 0
                ? rows(tokens.map((token) => tokenRow(me, token)))
                : empty("There is none that you can see."),
        ),
        card(
            "SSH keys",
            mayAdd && button("New SSH key…", () => askForKey(user)),
            keys.length > 0 ? rows(keys) : empty("There is none."),
        ),
    );
    return {
        title: name,
        body: [
            heading(hasRole(me, "admin") ? [link("/-/users", "Users"), ` / ${name}`] : name, null, actions),
            h("div", { class: "split" }, credentials, card("Access", null, details)),
        ],
    };
}

/**
 * @param {Me} me
 * @param {string} name
 * @returns {Promise<Page>}
 */
export async function usersPage(me, name) {
    if (name) {
        return userPage(me, name);
    }
    /** @type {User[]} */
    const users = await getAll("/users?limit=1000");
    const list = users.map((user) =>
        row(
            user.name,
            link(`/-/users/${user.name}`, user.name),
            meta(reachText(user.repos), user.sponsor && `sponsored by ${user.sponsor}`),
            badge(user.role),
        ),
    );
    return {
        title: "Users",
        body: [
            heading(
                "Users",
                meta("People and agents"),
                hasRole(me, "admin") && button("New user…", () => askForUser(me), "primary"),
            ),
            h("section", { class: "card" }, rows(list)),
        ],
    };
}
