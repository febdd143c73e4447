// Whether trunk is green, what broke it, and the runs of checks.

import { get, send } from "./api.js";
import { confirmButton, revertButton } from "./dialogs.js";
import { h } from "./dom.js";
import { flakyTestsCard } from "./flakes.js";
import { landingRow } from "./landings.js";
import {
    ago,
    badge,
    button,
    card,
    commitLink,
    counted,
    duration,
    empty,
    facts,
    heading,
    intentLink,
    link,
    meta,
    notice,
    outsideLink,
    pager,
    row,
    rows,
    sentence,
} from "./parts.js";
import { needsToken } from "./signin.js";

const culpritsMax = 6;
const culpritKeptMs = 10000;
const picturesMax = 6;
// Colours, moves of the cursor, and links.
// eslint-disable-next-line no-control-regex
const terminalCodes = /\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-Z])/g;

/** @param {Run} run */
function statusBadge({ status }) {
    return badge(
        status,
        status === "passed" ? "good" : status === "running" ? "info" : status === "cancelled" ? "plain" : "bad",
    );
}

/**
 * @param {Visit} visit
 * @param {Run} run
 */
function runMeta(visit, run) {
    return meta(
        `run ${run.id}`,
        run.purpose,
        run.commit ? commitLink(visit, run.commit) : counted(run.proposals.length, "change"),
        run.branch && `on ${run.branch}`,
        outsideLink(run.url, "details"),
        ago(run.started),
        run.ms > 0 && duration(run.ms),
    );
}

/** @type {{ path: string, text: Promise<string> } | null} A red trunk shows the same log at each redraw. */
let lastLog = null;

/**
 * @param {Visit} visit
 * @param {Run} run
 * @param {number} linesMax
 */
async function logView(visit, run, linesMax) {
    const isRunning = run.status === "running";
    const path = visit.api(`runs/${run.id}/log`, { partial: isRunning ? "true" : null });
    if (["cancelled", "error"].includes(run.status)) {
        return empty("This run has no log.");
    }
    if (lastLog?.path !== path || isRunning) {
        lastLog = {
            path,
            text: send(path).then(
                (response) => response.text(),
                () => "The log cannot be read. It is kept for two weeks.",
            ),
        };
    }
    const lines = (await lastLog.text).replace(terminalCodes, "").trimEnd().split("\n");
    return [
        lines.length > linesMax &&
            notice("info", `The last ${linesMax} lines. For all: `, h("code", {}, `git ft checks log ${run.id}`)),
        h(
            "pre",
            { class: "log", tabindex: 0 },
            lines.slice(-linesMax).join("\n") ||
                (isRunning ? "Nothing yet. Another machine's log comes at its end." : "It printed nothing."),
        ),
    ];
}

/**
 * A check wrote it, so it never gets a type under which a browser would run it.
 * @param {Visit} visit
 * @param {Run} run
 * @param {string} name
 * @param {string} type
 */
async function keptFile(visit, run, name, type) {
    return URL.createObjectURL(
        new Blob([await (await send(visit.api(`runs/${run.id}/file`, { name }))).arrayBuffer()], { type }),
    );
}

/**
 * @param {Visit} visit
 * @param {Run} run
 */
async function keptFiles(visit, run) {
    const pictures = run.files.filter(({ name }) => /\.(png|jpe?g|webp)$/i.test(name)).slice(0, picturesMax);
    /** @param {string} name */
    const save = async (name) =>
        h("a", {
            href: await keptFile(visit, run, name, "application/octet-stream"),
            download: name.split("/").at(-1),
        }).click();
    const shown = await Promise.all(
        pictures.map(({ name }) =>
            keptFile(visit, run, name, "image/png").then(
                (src) => h("img", { class: "kept", alt: name, src }),
                () => null,
            ),
        ),
    );
    return card(
        "Kept files",
        null,
        rows(
            run.files.map(({ name, bytes }) =>
                row(
                    name,
                    name,
                    meta(counted(bytes, "byte")),
                    button("Save", () => save(name)),
                ),
            ),
        ),
        shown,
    );
}

/** @param {Run} run */
function failingTests(run) {
    return (
        run.failing.length > 0 &&
        card(
            "Failing tests",
            null,
            h(
                "ul",
                { class: "names id" },
                run.failing.map((name) => h("li", {}, name)),
            ),
        )
    );
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
async function runPage(visit) {
    /** @type {Run} */
    const run = await get(visit.api(`runs/${encodeURIComponent(visit.rest)}`));
    return {
        title: `Run ${run.id}`,
        still: run.status !== "running",
        body: [
            heading(`${run.check} ${run.summary}`, runMeta(visit, run), statusBadge(run)),
            failingTests(run),
            card("Log", null, await logView(visit, run, 2000)),
            run.files.length > 0 && (await keptFiles(visit, run)),
        ],
    };
}

/** @type {Map<string, { landing: Landing, time: number }>} */
const knownCulprits = new Map();
addEventListener("changed", () => knownCulprits.clear());

/**
 * A landing comes with its whole diff, which is too much to ask for at each redraw.
 * @param {Visit} visit
 * @param {string} commit
 */
async function culprit(visit, commit) {
    const known = knownCulprits.get(commit);
    if (known && Date.now() - known.time < culpritKeptMs) {
        return known.landing;
    }
    /** @type {Landing} */
    const landing = await get(visit.api(`landings/${commit}`));
    knownCulprits.set(commit, { landing, time: Date.now() });
    return landing;
}

/** @param {Visit} visit */
async function redTrunk(visit) {
    const { status } = visit;
    /** @type {Landing[]} */
    const culprits = await Promise.all(status.culprits.slice(0, culpritsMax).map((commit) => culprit(visit, commit)));
    /** @type {Run | null} It is forgotten after two weeks. */
    const run =
        status.failedRun && visit.may("viewer")
            ? await get(visit.api(`runs/${status.failedRun}`)).catch(() => null)
            : null;
    const bisect = status.firstBad
        ? ["Done: it first fails at ", commitLink(visit, status.firstBad)]
        : status.bisecting
          ? `Under way: ${counted(status.bisecting, "landing")} left, about ${counted(Math.max(1, Math.ceil(Math.log2(status.bisecting))), "run")}`
          : "The check has never passed, so no landing is to blame";
    return [
        notice(
            "bad",
            h("strong", {}, `${visit.branch ?? "Trunk"} is red. `),
            run && link(visit.to("checks", run.id), `${run.check} ${run.summary}`),
        ),
        h(
            "div",
            { class: "split" },
            h(
                "div",
                { class: "stack" },
                culprits.length > 0 &&
                    card(
                        "Culprits",
                        meta("likeliest first"),
                        rows(culprits.map((landing) => landingRow(visit, landing, revertButton(visit, landing)))),
                    ),
                run && card("The end of the log", null, await logView(visit, run, 40)),
            ),
            h(
                "div",
                { class: "stack" },
                card(
                    "What is being done",
                    null,
                    facts([
                        ["Bisect", bisect],
                        ["Repair", status.repair && intentLink(visit, status.repair)],
                        ["Braked lanes", status.braked.join(", ")],
                        ["Last green", status.certified && commitLink(visit, status.certified)],
                    ]),
                ),
                run && failingTests(run),
            ),
        ),
    ];
}

/** @param {Visit} visit */
function verdicts(visit) {
    const { lostTests, checkProblem, health, certified, tested } = visit.status;
    const accept =
        visit.may("admin") &&
        confirmButton(
            "Certify with fewer tests",
            `${lostTests}. Your name goes into the signed result.`,
            visit.api("checks/accept"),
            { commit: tested },
        );
    return [
        checkProblem && notice("bad", h("strong", {}, "Checks cannot be run. "), sentence(checkProblem)),
        lostTests &&
            notice(
                "warn",
                h("p", {}, h("strong", {}, `${visit.branch ?? "Trunk"} has lost tests. `), sentence(lostTests)),
                accept,
            ),
        health === "green" &&
            !lostTests &&
            certified &&
            notice(
                "good",
                h("strong", {}, `${visit.branch ?? "Trunk"} is green.`),
                ` The branch certified${visit.branch ? `-${visit.branch}` : ""} is at `,
                commitLink(visit, certified),
                ".",
            ),
    ];
}

/** @param {Visit} visit */
async function runList(visit) {
    /** @type {List<Run>} */
    const list = await get(visit.api("runs", { limit: "20", cursor: visit.query.get("cursor") }));
    return [
        card(
            "Runs",
            null,
            list.items.length === 0
                ? empty("No check has run. This writes a policy that runs the project's tests:", "git ft init")
                : rows(
                      list.items.map((run) =>
                          row(
                              run.id,
                              link(visit.to("checks", run.id), `${run.check} ${run.summary}`),
                              runMeta(visit, run),
                              statusBadge(run),
                          ),
                      ),
                  ),
        ),
        pager(visit, list.next, "Older"),
    ];
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function checksPage(visit) {
    if (visit.rest && visit.may("viewer")) {
        return runPage(visit);
    }
    const { health, checkProblem } = visit.status;
    const again =
        visit.may("member") &&
        (health === "red" || checkProblem) &&
        confirmButton("Test again", "What has not passed on the tip runs once more.", visit.api("checks/again"));
    return {
        title: "Checks",
        body: [
            heading("Checks", meta("The tests that certify trunk, and those that gate it"), again),
            verdicts(visit),
            health === "red" && (await redTrunk(visit)),
            visit.may("viewer") && (await flakyTestsCard(visit)),
            visit.may("viewer") ? await runList(visit) : card("Runs", null, needsToken("Runs and their logs")),
        ],
    };
}
