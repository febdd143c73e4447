// The board of intents, and one intent.

import { get, post } from "./api.js";
import { attemptsCard, contestCard, raceButton } from "./attempts.js";
import { ask, confirmButton, reasonField } from "./dialogs.js";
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
    intentLink,
    link,
    meta,
    notice,
    switcher,
} from "./parts.js";

const liveStates = /** @type {const} */ (["escalated", "blocked", "open", "taken"]);
const perState = 100;
const landedMax = 5;
// Each takes a call.
const lookedUpMax = 10;

/** @param {Intent} intent */
export function stateBadge({ state }) {
    return badge(
        state,
        state === "escalated" ? "warn" : state === "taken" ? "info" : state === "landed" ? "good" : "plain",
    );
}

/**
 * @param {Visit} visit
 * @param {Intent} intent
 * @param {boolean} showsState
 */
function intentCard(visit, intent, showsState) {
    const awaited = intent.waitsOn ?? [];
    return h(
        "li",
        { class: "intent", "data-key": intent.id },
        h("div", { class: "title" }, link(visit.to("board", intent.id), intent.title)),
        meta(
            `#${intent.id}`,
            intent.lease?.user ?? `from ${intent.createdBy}`,
            intent.priority !== 5 && `priority ${intent.priority}`,
            intent.state === "blocked" &&
                (awaited.length > 0 ? `waits for ${awaited.map((id) => `#${id}`).join(", ")}` : intent.reason),
        ),
        h(
            "div",
            { class: "actions" },
            showsState && stateBadge(intent),
            intent.kind !== "task" && badge(intent.kind, intent.kind === "repair" ? "bad" : "plain"),
            intent.contest && badge("racing", "info"),
            intent.conflictsWith.length > 0 && badge("conflicts", "warn"),
        ),
    );
}

/**
 * @param {Visit} visit
 * @param {string} title
 * @param {Intent[]} intents
 * @param {number | null} count
 * @param {boolean} showsState
 */
function column(visit, title, intents, count, showsState) {
    return h(
        "section",
        { class: "column", "data-key": title },
        h("h2", {}, title, count !== null && badge(count.toLocaleString("en"))),
        h(
            "ul",
            {},
            intents.map((intent) => intentCard(visit, intent, showsState)),
        ),
        intents.length === 0 && meta("None"),
        count !== null && count > intents.length && meta(`and ${(count - intents.length).toLocaleString("en")} more`),
    );
}

/**
 * A taken intent is its holder's, and any other is its creator's.
 * @param {Visit} visit
 * @param {Intent[]} live
 */
function columnsByPerson(visit, live) {
    /** @param {Intent} intent */
    const owner = (intent) => intent.lease?.user ?? intent.createdBy;
    return [...new Set(live.map(owner))].sort().map((user) => {
        const own = live.filter((intent) => owner(intent) === user);
        return column(visit, user, own, own.length, true);
    });
}

/**
 * Adds some of those that `intents` wait for and that are not among them, such as ones that landed long ago.
 * @param {Visit} visit
 * @param {Intent[]} intents
 * @returns {Promise<Intent[]>}
 */
async function withDependencies(visit, intents) {
    const awaited = new Set(intents.flatMap((intent) => (intent.state === "landed" ? [] : intent.after)));
    intents.forEach((intent) => awaited.delete(intent.id));
    return [
        ...intents,
        ...(await Promise.all([...awaited].slice(0, lookedUpMax).map((id) => get(visit.api(`intents/${id}`))))),
    ];
}

/** @param {Intent[]} intents */
function noteWaits(intents) {
    const landed = new Set(intents.flatMap(({ id, state }) => (state === "landed" ? [id] : [])));
    for (const intent of intents) {
        intent.waitsOn = intent.after.filter((id) => !landed.has(id));
    }
}

/**
 * An old intent may land late, so the latest landings count beside the newest intents.
 * @param {Visit} visit
 * @returns {Promise<List<Intent>>}
 */
async function landedLately(visit) {
    /** @type {[List<Landing>, List<Intent>]} */
    const [landings, newest] = await Promise.all([
        get(visit.api("landings", { limit: "30" })),
        get(visit.api("intents", { state: "landed", order: "newest", limit: String(landedMax) })),
    ]);
    const ids = [...new Set(landings.items.map(({ intent }) => intent ?? ""))].filter((id) => /^\d+$/.test(id));
    /** @type {(Intent | null)[]} */
    const closed = await Promise.all(
        ids
            .slice(0, landedMax)
            .map(
                (id) => newest.items.find((one) => one.id === id) ?? get(visit.api(`intents/${id}`)).catch(() => null),
            ),
    );
    const items = [...new Set([...closed.flatMap((one) => (one?.state === "landed" ? [one] : [])), ...newest.items])];
    return {
        items: items.sort((one, other) => other.updated.localeCompare(one.updated)).slice(0, landedMax),
        next: null,
    };
}

/**
 * What a request needs is withdrawn by the rule for cancelling it.
 * @param {Visit} visit
 * @param {Intent} intent
 */
async function withdrawButton(visit, intent) {
    /** @type {Wish | null} */
    const request = intent.request && !intent.attemptAt ? await get(visit.api(`requests/${intent.request}`)) : null;
    const fields = () => [
        h(
            "p",
            {},
            request
                ? `It ends undone, and request ${request.id} is then not built.`
                : "It ends undone, and what waits for it is escalated.",
        ),
        reasonField("Why", false, "It is recorded, with your name."),
    ];
    const withdraw = () =>
        ask("Withdraw", "Withdraw", "danger", fields(), (value) =>
            post(visit.api(`intents/${intent.id}/withdraw`), { reason: value("reason") }),
        );
    return (!request || request.createdBy === visit.user || visit.may("admin")) && button("Withdraw…", withdraw);
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
async function intentPage(visit) {
    const path = `/repos/${visit.repository.name}/intents/${encodeURIComponent(visit.rest)}`;
    /** @type {Intent} */
    const intent = await get(path);
    /** @param {string[]} ids */
    const links = (ids) => ids.map((id, at) => [at > 0 && ", ", intentLink(visit, id)]);
    const isEscalated = intent.state === "escalated";
    const actions = visit.may("member") && [
        raceButton(intent, path),
        isEscalated && confirmButton("Reopen", "Agents can then take it again.", `${path}/reopen`),
        liveStates.some((state) => state === intent.state) && (await withdrawButton(visit, intent)),
    ];
    return {
        title: intent.title,
        body: [
            heading(
                intent.title,
                meta(`intent ${intent.id}`, `from ${intent.createdBy}`, ago(intent.updated)),
                stateBadge(intent),
                actions,
            ),
            intent.reason && notice(isEscalated ? "warn" : "info", intent.reason),
            h(
                "div",
                { class: "split" },
                h(
                    "div",
                    { class: "stack" },
                    card("Why", null, h("p", { class: "prose" }, intent.why || "No reason was given.")),
                    visit.may("viewer") && [await contestCard(visit, intent), await attemptsCard(visit, intent.id)],
                ),
                card(
                    "Details",
                    null,
                    facts([
                        ["Kind", intent.kind],
                        ["Branch", intent.branch],
                        [
                            "Request",
                            intent.request && link(visit.to("requests", intent.request), `request ${intent.request}`),
                        ],
                        ["Priority", String(intent.priority)],
                        ["Held by", intent.lease?.user],
                        ["Paths", intent.paths.join("\n")],
                        ["Comes after", links(intent.after)],
                        ["Conflicts with", links(intent.conflictsWith)],
                        [
                            Number(intent.proposal) > 0 ? "Landed as" : "Found done at",
                            intent.kind !== "plan" && intent.commit && commitLink(visit, intent.commit),
                        ],
                    ]),
                ),
            ),
        ],
    };
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function boardPage(visit) {
    if (visit.rest) {
        return intentPage(visit);
    }
    /** @type {List<Intent>[]} */
    const lists = await Promise.all([
        ...liveStates.map((state) => get(visit.api("intents", { state, limit: String(perState) }))),
        landedLately(visit),
    ]);
    // One that moved on between two of the calls is in both lists.
    const all = [...new Map(lists.flatMap((list) => list.items).map((intent) => [intent.id, intent])).values()];
    const known = await withDependencies(visit, all);
    noteWaits(known);
    const top = heading(
        "Board",
        meta("Work that is wanted, and who has it"),
        switcher(
            visit,
            "by",
            [
                ["state", "By state"],
                ["person", "By person or agent"],
            ],
            "state",
        ),
    );
    /** @param {string} state */
    const inState = (state) => all.filter((intent) => intent.state === state);
    const columns =
        visit.query.get("by") === "person"
            ? columnsByPerson(visit, liveStates.flatMap(inState))
            : [
                  ...liveStates.map((state) =>
                      column(
                          visit,
                          state.charAt(0).toUpperCase() + state.slice(1),
                          inState(state),
                          visit.status.intents[state],
                          false,
                      ),
                  ),
                  column(visit, "Landed lately", inState("landed"), null, false),
              ];
    if (all.length === 0 || columns.length === 0) {
        return {
            title: "Board",
            body: [
                top,
                h(
                    "section",
                    { class: "card" },
                    empty(
                        "No work is waiting. Declare some, and agents can take it:",
                        'git ft intent add "TITLE" --why "REASON" --path FILE',
                    ),
                ),
            ],
        };
    }
    return {
        title: "Board",
        body: [
            top,
            h("div", { class: "board" }, columns),
            lists.some((list, at) => list.next && at < liveStates.length) &&
                meta(`Only the oldest ${perState} of each state are shown. git ft intent list has all.`),
            card("Dependencies", null, dependencyGraph(visit, known)),
        ],
    };
}
