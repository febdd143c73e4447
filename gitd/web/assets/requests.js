// Requests in plain words, from proposed to shipped.

import { get, post, Refused } from "./api.js";
import { attemptsCard, spendText } from "./attempts.js";
import { stateBadge } from "./board.js";
import { criteriaCard } from "./criteria.js";
import { ask, field, reasonField } from "./dialogs.js";
import { h } from "./dom.js";
import { dependencyGraph } from "./graph.js";
import {
    ago,
    badge,
    button,
    card,
    commitLink,
    empty,
    facts,
    heading,
    link,
    meta,
    notice,
    queryOf,
    row,
    rows,
    sentence,
    switcher,
} from "./parts.js";
import { releaseLink, releasesCard } from "./releases.js";

const perColumn = 20;

/** @type {Record<string, string>} */
const stages = {
    proposed: "Proposed",
    "needs-answer": "Needs an answer",
    building: "Building",
    checking: "Checking",
    shipped: "Shipped",
    "not-built": "Not built",
};

/** @param {Wish} request */
export function gist({ text }) {
    const letters = [...(text.split("\n")[0] ?? "")];
    return letters.length > 100 ? `${letters.slice(0, 99).join("")}…` : letters.join("");
}

/** @param {Wish} request */
function stageBadge({ stage, needsPerson }) {
    return badge(stage, needsPerson ? "warn" : stage === "shipped" ? "good" : stage === "not-built" ? "plain" : "info");
}

/** @param {Wish} request */
function isUnderWay({ stage, criteria }) {
    const isUnaccepted = stage === "checking" && criteria.some(({ state }) => state !== "met");
    return isUnaccepted || ["proposed", "needs-answer", "building"].includes(stage);
}

/**
 * The newest few, and how many there are.
 * @param {Visit} visit
 * @param {number} limit
 */
export async function requestsForPeople(visit, limit) {
    /** @type {List<WishGroup>} */
    const { items } = await get(visit.api("request-groups", { by: "need", limit: String(limit) }));
    return items.find(({ name }) => name === "person") ?? { name: "person", count: 0, items: [], next: null };
}

/** @param {Visit} visit */
function askForRequest(visit) {
    const forces = h(
        "label",
        { class: "choice", hidden: true },
        h("input", { type: "checkbox", name: "force" }),
        "Mine is different: make it anyway",
    );
    const text = field(
        "What do you want?",
        h("textarea", { name: "text", rows: 5, required: true }),
        "At most 6,000 bytes. A planner turns it into tasks, or asks you first.",
    );
    ask("New request", "Request", "primary", [text, forces], async (value) => {
        /** @type {Wish} */
        const made = await post(visit.api("requests"), { text: value("text"), force: value("force") !== "" });
        if (made.duplicate) {
            forces.hidden = false;
            throw new Refused(409, {
                message: `Request ${made.id} says much the same, and is ${made.stage}`,
                hint: `“${gist(made)}”`,
            });
        }
        history.pushState(null, "", visit.to("requests", made.id));
    });
}

/**
 * @param {Visit} visit
 * @param {Wish} request
 */
function actions(visit, request) {
    const path = `/repos/${visit.repository.name}/requests/${request.id}`;
    const answer = () =>
        ask(
            "Answer the planner",
            "Answer",
            "primary",
            [
                request.exchanges.at(-1)?.questions.map((question) => h("p", {}, question)),
                field("Your answer", h("textarea", { name: "text", rows: 4, required: true })),
            ],
            (value) => post(`${path}/answer`, { text: value("text"), round: request.exchanges.length }),
        );
    const cancel = () =>
        ask(
            `Cancel request ${request.id}`,
            "Stop the work",
            "danger",
            reasonField("Why", false, "What has landed stays."),
            (value) => post(`${path}/cancel`, { reason: value("reason") }),
        );
    const raise = () =>
        ask(
            "Set its budget",
            "Set",
            "primary",
            [
                field(
                    "Dollars",
                    h("input", {
                        name: "costMicros",
                        max: 1e9,
                        type: "number",
                        min: 0,
                        step: "0.01",
                        required: true,
                        value: (request.budget?.costMicros ?? 0) / 1e6,
                    }),
                    "0 is no cap.",
                ),
                field(
                    "Tokens",
                    h("input", {
                        name: "tokens",
                        max: 1e15,
                        type: "number",
                        min: 0,
                        required: true,
                        value: request.budget?.tokens,
                    }),
                    "0 is no cap.",
                ),
            ],
            (value) =>
                post(
                    `${path}/budget`,
                    { costMicros: Math.round(Number(value("costMicros")) * 1e6), tokens: Number(value("tokens")) },
                    "PATCH",
                ),
        );
    return (
        isUnderWay(request) && [
            visit.may("admin") && button("Budget…", raise),
            visit.may("member") && [
                (visit.may("admin") || request.createdBy === visit.user) && button("Cancel…", cancel, "danger"),
                request.stage === "needs-answer" && button("Answer…", answer, "primary"),
            ],
        ]
    );
}

/**
 * @param {Visit} visit
 * @param {Intent} task
 */
function taskRow(visit, task) {
    return row(
        task.id,
        link(visit.to("board", task.id), task.title),
        meta(`#${task.id}`, task.lease?.user, task.commit && commitLink(visit, task.commit), task.reason),
        task.contest && badge("raced"),
        task.certified ? badge("certified", "good") : stateBadge(task),
    );
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
async function requestPage(visit) {
    /** @type {Wish} */
    const request = await get(visit.api(`requests/${encodeURIComponent(visit.rest)}`));
    const { tasks, release, budget, spent } = request;
    const exchanges = request.exchanges.map(({ questions, answer }, at) =>
        row(
            String(at),
            questions.map((question) => h("p", {}, question)),
            meta(answer ?? "Not answered yet"),
        ),
    );
    const details = facts([
        ["Spent", spent && (spendText(spent) || "nothing yet")],
        ["Budget", budget && (spendText(budget) || "no cap")],
        ["Release", release && [`${release.id} `, releaseLink(release)]],
        ["Plan", link(visit.to("board", request.plan), `intent ${request.plan}`)],
    ]);
    return {
        title: gist(request),
        body: [
            heading(
                gist(request),
                meta(`request ${request.id}`, `from ${request.createdBy}`, ago(request.created)),
                stageBadge(request),
                actions(visit, request),
            ),
            request.reason &&
                notice(
                    request.needsPerson ? "warn" : "info",
                    sentence(request.reason),
                    request.held && [" ", link(visit.to("review", request.held), "Review it")],
                ),
            h(
                "div",
                { class: "split" },
                h(
                    "div",
                    { class: "stack" },
                    request.text !== gist(request) && card("In full", null, h("p", { class: "prose" }, request.text)),
                    exchanges.length > 0 && card("Questions", null, rows(exchanges)),
                    criteriaCard(visit, request),
                    card(
                        "Tasks",
                        null,
                        tasks.length > 0
                            ? rows(tasks.map((task) => taskRow(visit, task)))
                            : request.stage === "not-built"
                              ? empty("It ended before it had any.")
                              : empty(
                                    "It has no plan yet. This runs a planner, and agents:",
                                    "git ft work --agents 4 --agent @claude",
                                ),
                    ),
                ),
                h(
                    "div",
                    { class: "stack" },
                    card("Details", null, details),
                    visit.may("viewer") && (await attemptsCard(visit, request.plan, "Planning")),
                ),
            ),
            tasks.some((task) => task.after.length > 0) && card("Order", null, dependencyGraph(visit, tasks, true)),
        ],
    };
}

/**
 * @param {Visit} visit
 * @param {string} title
 * @param {WishGroup} group
 */
function requestColumn(visit, title, { name, count, items: requests, next }) {
    const by = visit.query.get("by");
    return h(
        "section",
        { class: "column", "data-key": title },
        h("h2", {}, title, badge(count.toLocaleString("en"))),
        h(
            "ul",
            {},
            requests.map((request) =>
                h(
                    "li",
                    { class: "intent", "data-key": request.id },
                    h("div", { class: "title" }, link(visit.to("requests", request.id), gist(request))),
                    meta(
                        `#${request.id}`,
                        request.createdBy,
                        request.stage === "building" && !request.needsPerson && request.reason,
                        request.spent && spendText(request.spent),
                    ),
                    h(
                        "div",
                        { class: "actions" },
                        by === "person" ? stageBadge(request) : request.needsPerson && badge("needs a person", "warn"),
                    ),
                ),
            ),
        ),
        meta(
            visit.query.get("group") === name && link(location.pathname + queryOf({ by }), "Newest"),
            next && link(queryOf({ by, group: name, cursor: next }), "Older"),
        ),
    );
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function requestsPage(visit) {
    if (visit.rest) {
        return requestPage(visit);
    }
    const [by = null, group = null, cursor = null] = ["by", "group", "cursor"].map((name) => visit.query.get(name));
    /** @type {List<WishGroup>} */
    const { items } = await get(visit.api("request-groups", { by, group, cursor, limit: String(perColumn) }));
    const columns =
        by === "person"
            ? items.map((own) => requestColumn(visit, own.name, own))
            : Object.entries(stages).map(([name, title]) =>
                  requestColumn(
                      visit,
                      title,
                      items.find((known) => known.name === name) ?? { name, count: 0, items: [], next: null },
                  ),
              );
    return {
        title: "Requests",
        body: [
            heading(
                "Requests",
                meta("What people have asked for, and how far it has got"),
                switcher(
                    visit,
                    "by",
                    [
                        ["stage", "By stage"],
                        ["person", "By person"],
                    ],
                    "stage",
                ),
                visit.may("member") && button("New request…", () => askForRequest(visit), "primary"),
            ),
            items.length > 0
                ? h("div", { class: "board stages" }, columns)
                : h(
                      "section",
                      { class: "card" },
                      empty(
                          "Nobody has asked for anything yet. Say what you want in plain words:",
                          'git ft request "Let guests order"',
                      ),
                  ),
            await releasesCard(visit),
        ],
    };
}
