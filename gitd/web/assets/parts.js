// The small pieces that pages share.

import { Refused } from "./api.js";
import { h } from "./dom.js";

export const roles = ["viewer", "agent", "member", "admin", "owner"];

/**
 * @param {Me | null} me
 * @param {string} role
 */
export function hasRole(me, role) {
    return me !== null && roles.indexOf(me.role) >= roles.indexOf(role);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
    return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} ms */
export function duration(ms) {
    const [size, unit] = ms < 1e3 ? [1, "ms"] : ms < 9e4 ? [1e3, "s"] : ms < 54e5 ? [6e4, "min"] : [36e5, "h"];
    return `${ms === 0 ? "<1" : Number((ms / size).toFixed(ms / size < 10 ? 1 : 0))}\u00a0${unit}`;
}

/** @param {string} time */
export function ago(time) {
    const minutes = Math.floor((Date.now() - Date.parse(time)) / 6e4);
    const text =
        minutes < 1
            ? "just now"
            : minutes < 60
              ? `${minutes} min ago`
              : minutes < 48 * 60
                ? `${Math.floor(minutes / 60)} h ago`
                : time.slice(0, 10);
    return h("time", { datetime: time, title: new Date(time).toLocaleString() }, text);
}

/**
 * The server's messages start in lower case.
 * @param {string} text
 */
export function sentence(text) {
    // A first word that is a path or a name keeps its spelling.
    const plain =
        /^(the|that|this|there|it|a|no|only|ask|give|try|name|look|paste|say|landings?|trunk|intent|its|you|your|proposal|sign|choose|use|shorten) /.test(
            text,
        );
    return (plain ? text.charAt(0).toUpperCase() + text.slice(1) : text) + (/[.!?]$/.test(text) ? "" : ".");
}

/**
 * @param {string} text
 * @param {"good" | "bad" | "warn" | "info" | "plain"} tone
 */
export function badge(text, tone = "plain") {
    return h("span", { class: `badge ${tone}` }, text);
}

/**
 * @param {Child} title
 * @param {Child} beside
 * @param {Child[]} content
 */
export function card(title, beside, ...content) {
    return h("section", { class: "card" }, h("header", {}, h("h2", {}, title), beside), content);
}

/**
 * @param {Child} title
 * @param {Child} below
 * @param {Child[]} actions
 */
export function heading(title, below, ...actions) {
    return h(
        "div",
        { class: "heading" },
        h("div", {}, h("h1", {}, title), below),
        h("div", { class: "actions" }, actions),
    );
}

/**
 * Short facts on one line.
 * @param {Child[]} items
 */
export function meta(...items) {
    return h(
        "div",
        { class: "meta" },
        items.filter(Boolean).map((item) => h("span", {}, item)),
    );
}

/**
 * Says that there is nothing, and which command would change that.
 * @param {string} text
 * @param {string[]} commands
 */
export function empty(text, ...commands) {
    return h(
        "div",
        { class: "empty" },
        h("p", {}, text),
        commands.length > 0 && h("pre", { tabindex: 0 }, commands.join("\n")),
    );
}

/**
 * @param {"good" | "bad" | "warn" | "info"} tone
 * @param {Child[]} content
 */
export function notice(tone, ...content) {
    return h("div", { class: `notice ${tone}` }, content);
}

/**
 * @param {string} key
 * @param {Child} title
 * @param {Child} below
 * @param {Child[]} beside
 */
export function row(key, title, below, ...beside) {
    return h(
        "li",
        { class: "row", "data-key": key },
        h("div", { class: "what" }, h("div", { class: "title" }, title), below),
        h("div", { class: "actions" }, beside),
    );
}

/** @param {Child[]} items */
export function rows(items) {
    return h("ul", { class: "rows" }, items);
}

/**
 * Pairs of a name and its value. One with no value is left out.
 * @param {[string, Child][]} pairs
 */
export function facts(pairs) {
    const given = pairs.filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value));
    return h(
        "dl",
        { class: "facts" },
        given.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
    );
}

/**
 * @param {string} href
 * @param {Child[]} content
 */
export function link(href, ...content) {
    return h("a", { href }, content);
}

/**
 * @param {string} label
 * @param {() => unknown} click
 * @param {string} kind
 */
export function button(label, click, kind = "") {
    return h("button", { type: "button", class: `button ${kind}`, click }, label);
}

/**
 * @param {Visit} visit
 * @param {string} commit
 */
export function commitLink(visit, commit) {
    return h("a", { class: "id", href: visit.to("landings", commit) }, commit.slice(0, 7));
}

/**
 * A push may name a ticket of another tracker, which has no page.
 * @param {Visit} visit
 * @param {string} id
 */
export function intentLink(visit, id) {
    return /^\d+$/.test(id) ? link(visit.to("board", id), `intent ${id}`) : id;
}

/**
 * The end of an address, with the fields that have a value.
 * @param {Record<string, string | null>} fields
 */
export function queryOf(fields) {
    const given = Object.entries(fields).filter(([, value]) => value);
    return given.map(([key, value], at) => `${at === 0 ? "?" : "&"}${key}=${encodeURIComponent(value ?? "")}`).join("");
}

/**
 * A link to another host, if the address that it gave is one for the web.
 * @param {string | null | undefined} url
 * @param {string} label
 */
export function outsideLink(url, label) {
    return url && /^https?:\/\//.test(url) ? h("a", { href: url, rel: "noreferrer" }, label) : null;
}

/**
 * Links that set one part of the address's query.
 * @param {Visit} visit
 * @param {string} name
 * @param {[string, string][]} choices
 * @param {string} usual
 */
export function switcher(visit, name, choices, usual) {
    const chosen = visit.query.get(name) ?? usual;
    return h(
        "div",
        { class: "switcher" },
        choices.map(([value, label]) =>
            h(
                "a",
                { href: queryOf({ branch: visit.branch, [name]: value }), "aria-current": value === chosen && "true" },
                label,
            ),
        ),
    );
}

/**
 * @param {Visit} visit
 * @param {string | null} next
 * @param {string} label
 */
export function pager(visit, next, label) {
    const isLater = visit.query.has("cursor");
    return (
        (next || isLater) &&
        h(
            "nav",
            { class: "pager", "aria-label": "Pages" },
            isLater &&
                h(
                    "a",
                    { class: "button", href: location.pathname + queryOf({ branch: visit.branch }) },
                    "Back to the start",
                ),
            next && h("a", { class: "button", href: queryOf({ branch: visit.branch, cursor: next }) }, label),
        )
    );
}

/**
 * For a still page that was made from `shown`: tells whether it would now be made from something else. It asks only once
 * trunk or its checks have moved, and at most every few seconds.
 * @param {Visit} visit
 * @param {unknown} shown
 * @param {(now: Visit) => Promise<unknown>} load
 * @returns {(now: Visit) => Promise<boolean>}
 */
export function followsTrunk(visit, shown, load) {
    /** @param {Visit} at */
    const stateOf = ({ status }) => [status.trunk, status.certified, status.firstBad].join();
    let [state, asked] = [stateOf(visit), 0];
    return async (now) => {
        if (stateOf(now) === state || Date.now() - asked < 3000) {
            return false;
        }
        const loaded = await load(now);
        [state, asked] = [stateOf(now), Date.now()];
        return JSON.stringify(loaded) !== JSON.stringify(shown);
    };
}

/** @param {unknown} error */
export function explain(error) {
    const hint = error instanceof Refused && error.hint;
    return [
        h("strong", {}, sentence(error instanceof Error ? error.message : String(error))),
        hint && ` ${sentence(hint)}`,
    ];
}

/** @param {Decision[]} decisions */
export function decisionRows(decisions) {
    const who = { human: "person", llm: "model" };
    return rows(
        decisions.map((made, at) =>
            row(
                String(at),
                `${made.action}, by ${made.model ?? made.by}${made.self ? ", whose own change it is" : ""}`,
                meta(
                    made.reason,
                    made.action !== "fail" &&
                        made.confidenceThousandths !== undefined &&
                        `${made.confidenceThousandths / 10}% sure`,
                ),
                badge(made.layer === "human" || made.layer === "llm" ? who[made.layer] : "rules"),
            ),
        ),
    );
}

/** @param {Visit} visit */
export function cloneUrl(visit) {
    return `${location.origin}/${visit.repository.name}.git`;
}

/** @param {Visit} visit */
export function nothingImported(visit) {
    return empty(
        "Trunk is empty. An admin's first push imports a history, with a token as the password:",
        `git push ${cloneUrl(visit)} HEAD:${visit.repository.trunk}`,
    );
}
