// Trunk's commits, and all that is known of one.

import { get } from "./api.js";
import { revertButton } from "./dialogs.js";
import { diffView } from "./diff.js";
import { h } from "./dom.js";
import {
    ago,
    badge,
    card,
    cloneUrl,
    commitLink,
    decisionRows,
    duration,
    empty,
    facts,
    followsTrunk,
    heading,
    intentLink,
    link,
    meta,
    nothingImported,
    notice,
    pager,
    row,
    rows,
    sentence,
} from "./parts.js";

const readsMax = 200;

/**
 * @param {Visit} visit
 * @param {Landing} landing
 */
function badges(visit, landing) {
    return [
        landing.commit === visit.status.firstBad && badge("first bad", "bad"),
        landing.revertedBy && badge("reverted", "warn"),
        landing.commit === visit.status.certified && badge("certified", "good"),
    ];
}

/**
 * @param {Visit} visit
 * @param {Landing} landing
 * @param {Child[]} actions
 */
export function landingRow(visit, landing, ...actions) {
    const [path, ...others] = landing.paths;
    return row(
        landing.commit,
        link(visit.to("landings", landing.commit), landing.subject || "(no subject)"),
        meta(landing.user, ago(landing.time), path && `${path}${others.length > 0 ? " and more" : ""}`),
        badges(visit, landing),
        h("span", { class: "id faded" }, landing.commit.slice(0, 7)),
        actions,
    );
}

/** @param {Visit} visit */
export function nothingLanded(visit) {
    return empty(
        "Nothing has landed yet. Commit a change in a clone, and propose it:",
        `git clone ${cloneUrl(visit)}`,
        `git push origin HEAD:refs/for/${visit.branch ?? visit.repository.trunk}`,
    );
}

/** @param {WholeLanding} landing */
function signature(landing) {
    if (landing.verdict === "intact") {
        return notice(
            "good",
            h("strong", {}, "Intact."),
            " Both signatures hold, and the note matches the commit. To check it yourself: ",
            h("code", {}, `git ft verify ${landing.commit.slice(0, 12)}`),
        );
    }
    return landing.verdict === "missing"
        ? notice(
              "info",
              h("strong", {}, "No note."),
              landing.adopted ? " The server adopted it from the upstream." : " It was imported.",
          )
        : notice("bad", h("strong", {}, `Not intact: ${landing.verdict}. `), sentence(landing.reason ?? ""));
}

/** @param {NotedProposal} noted */
function reads(noted) {
    const all = [
        ...noted.readSet.map((read) => {
            const lines = read.firstLine ? `, lines ${read.firstLine} to ${read.lastLine}` : "";
            return read.symbol ? `${read.symbol} in ${read.path}` : read.path + lines;
        }),
        ...(noted.searches ?? []).map((text) => `search: ${text}`),
    ];
    const shown = all.length > readsMax ? [...all.slice(0, readsMax), `and ${all.length - readsMax} more`] : all;
    return card(
        "What it read",
        all.length > 0 && badge(noted.reads),
        all.length === 0
            ? empty("It declared no reads.")
            : h(
                  "ul",
                  { class: "names id" },
                  shown.map((text) => h("li", {}, text)),
              ),
    );
}

/**
 * @param {Visit} visit
 * @param {WholeLanding} landing
 * @param {NotedProposal} noted
 */
function lineage(visit, landing, noted) {
    const { intent } = noted;
    const evidence = noted.evidence.checks.map((check, at) =>
        row(
            String(at),
            check.run ? link(visit.to("checks", check.run), check.name) : check.name,
            check.run && meta(duration(check.ms)),
            badge(check.ok ? "passed" : "failed", check.ok ? "good" : "bad"),
        ),
    );
    return h(
        "div",
        { class: "stack" },
        card(
            "Why",
            null,
            h("p", { class: "prose" }, intent.why || landing.body || "No reason was given."),
            facts([
                ["For", intent.id && [intentLink(visit, intent.id), `: ${intent.title}`]],
                ["Request", intent.request && link(visit.to("requests", intent.request), `request ${intent.request}`)],
                ["Answerable", landing.answerable ?? "nobody"],
                ["Pushed by", `${landing.user} (${noted.agentKind === "human" ? "a person" : "an agent"})`],
                ["Worker", noted.worker],
                ["Sponsor", noted.sponsor],
                ["Model", noted.model],
                ["Lane", noted.lane],
                ["Merged", noted.merged?.map((merge) => merge.path).join(", ")],
                ["Backport of", noted.backportOf && commitLink(visit, noted.backportOf)],
                ["Reverts", noted.reverts && commitLink(visit, noted.reverts)],
                ["Reverted by", landing.revertedBy && commitLink(visit, landing.revertedBy)],
                ["Remarks", noted.remarks?.join("\n")],
            ]),
        ),
        reads(noted),
        noted.rivals &&
            card(
                "Rivals that lost",
                null,
                rows(
                    noted.rivals.map((rival) => row(rival.intent, intentLink(visit, rival.intent), meta(rival.reason))),
                ),
            ),
        card("Decisions", null, decisionRows(noted.decisions)),
        card("Evidence", landing.certified && badge("certified", "good"), rows(evidence)),
    );
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
async function landingPage(visit) {
    /** @returns {Promise<WholeLanding>} */
    const load = () => get(visit.api(`landings/${encodeURIComponent(visit.rest)}`));
    const landing = await load();
    /** @param {Visit} at @param {WholeLanding} loaded */
    const stateOf = ({ status }, { commit, certified, revertedBy }) => [
        certified,
        revertedBy,
        commit === status.firstBad,
        commit === status.certified,
    ];
    const noted = landing.note?.proposals[0];
    const diff = diffView(
        landing.diff,
        landing.omitted,
        `git show ${landing.commit.slice(0, 12)}`,
        landing.note !== null,
    );
    const below = meta(
        landing.note && `landing ${landing.note.landingId}`,
        landing.branch !== visit.repository.trunk && `on ${landing.branch}`,
        landing.user,
        ago(landing.time),
        h("span", { class: "id" }, landing.commit),
    );
    return {
        title: landing.subject,
        still: true,
        isOutdated: followsTrunk(visit, stateOf(visit, landing), async (now) => stateOf(now, await load())),
        body: [
            heading(landing.subject || "(no subject)", below, badges(visit, landing), revertButton(visit, landing)),
            signature(landing),
            noted ? h("div", { class: "split" }, diff, lineage(visit, landing, noted)) : diff,
        ],
    };
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function landingsPage(visit) {
    if (visit.rest) {
        return landingPage(visit);
    }
    /** @type {List<Landing>} */
    const list = await get(visit.api("landings", { limit: "50", cursor: visit.query.get("cursor") }));
    return {
        title: "Landings",
        body: [
            heading("Landings", meta(`The commits of ${visit.branch ?? visit.repository.trunk}, newest first`)),
            h(
                "section",
                { class: "card" },
                !visit.status.trunk
                    ? nothingImported(visit)
                    : [
                          visit.status.landings === 0 && nothingLanded(visit),
                          rows(list.items.map((landing) => landingRow(visit, landing))),
                      ],
            ),
            pager(visit, list.next, "Older"),
        ],
    };
}
