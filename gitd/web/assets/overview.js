// A repository at a glance, with what needs a person first.

import { get, post } from "./api.js";
import { branchesCard, pullCard } from "./branches.js";
import { bars, charts } from "./charts.js";
import { inboxCard } from "./conversation.js";
import { ask, confirmButton, reasonField } from "./dialogs.js";
import { h } from "./dom.js";
import { healthBadge } from "./home.js";
import { landingRow, nothingLanded } from "./landings.js";
import {
    ago,
    badge,
    button,
    card,
    cloneUrl,
    commitLink,
    counted,
    empty,
    heading,
    link,
    meta,
    nothingImported,
    row,
    rows,
    sentence,
    switcher,
} from "./parts.js";
import { previewButton } from "./previews.js";
import { latestReleases, releaseLink } from "./releases.js";
import { gist, requestsForPeople } from "./requests.js";
import { heldRow } from "./review.js";
import { needsToken } from "./signin.js";

const listedMax = 5;

/**
 * What has stopped, or is wrong with, trunk as a whole.
 * @param {Visit} visit
 */
function troubles(visit) {
    const { status } = visit;
    const { halted, paused, upstream } = status;
    const checks = visit.to("checks");
    /** @param {Problem | null | undefined} problem @param {string} key */
    const ofUpstream = (problem, key) =>
        problem && row(key, sentence(problem.message), meta(sentence(problem.hint)), badge("upstream", "bad"));
    return [
        halted &&
            row(
                "halted",
                sentence(halted.reason),
                meta([
                    "Put it back, or run ",
                    h(
                        "code",
                        {},
                        `gitd repo accept-trunk ${visit.repository.name} ${halted.tip ?? "TIP"}${visit.branch ? ` --branch ${visit.branch}` : ""}`,
                    ),
                ]),
                badge("halted", "bad"),
            ),
        status.health === "red" &&
            row(
                "red",
                link(checks, `${visit.branch ?? "Trunk"} is red`),
                meta(
                    status.firstBad
                        ? ["It first fails at ", commitLink(visit, status.firstBad)]
                        : status.bisecting
                          ? `Bisecting: ${counted(status.bisecting, "landing")} left`
                          : "The check has never passed",
                ),
                badge("red", "bad"),
            ),
        status.lostTests &&
            row(
                "lost",
                link(checks, `${visit.branch ?? "Trunk"} has lost tests`),
                meta(status.lostTests),
                badge("not certified", "warn"),
            ),
        status.checkProblem &&
            row("problem", link(checks, "Checks cannot be run"), meta(status.checkProblem), badge("checks", "bad")),
        paused &&
            row(
                "paused",
                link(visit.to("review"), "Landing is paused"),
                meta(`by ${paused.by}`, ago(paused.since), paused.reason),
                badge("paused", "warn"),
            ),
        ofUpstream(upstream?.problem, "upstream"),
        ofUpstream(upstream?.followProblem, "follow"),
        ofUpstream(upstream?.mirrorProblem, "mirror"),
        ofUpstream(upstream?.pullProblem, "pull"),
        ofUpstream(upstream?.checksProblem, "offers"),
        ...(upstream?.clashes ?? []).slice(0, listedMax).map((clash) => ofUpstream(clash, clash.ref)),
    ].filter(Boolean);
}

/**
 * A failure counts until a later release has worked.
 * @param {Visit} visit
 * @param {Releases | null} releases
 */
function failedRelease(visit, releases) {
    const last = releases?.items.find(({ state }) => state === "failed" || state === "released");
    return (
        last?.state === "failed" &&
        row(
            "release",
            link(visit.to("requests"), `Release ${last.id} has failed`),
            meta(last.summary),
            badge("release", "bad"),
        )
    );
}

/**
 * @param {Visit} visit
 * @param {Outcome[]} held
 * @param {Intent[]} escalated
 * @param {WishGroup} asking
 * @param {Releases | null} releases
 */
function needsPerson(visit, held, escalated, asking, releases) {
    const { status } = visit;
    const [moreHeld, moreEscalated] = [status.held - held.length, status.intents.escalated - escalated.length];
    const items = [
        ...troubles(visit),
        failedRelease(visit, releases),
        ...held.map((outcome) => heldRow(visit, outcome)),
        ...asking.items.map((request) =>
            row(
                `request-${request.id}`,
                link(visit.to("requests", request.id), gist(request)),
                meta(request.reason, request.createdBy),
                badge("request", "warn"),
            ),
        ),
        asking.next &&
            row(
                "requests",
                link(visit.to("requests"), `And ${counted(asking.count - asking.items.length, "more request")}`),
                null,
            ),
        status.overBudget > 0 &&
            row(
                "budget",
                link(visit.to("board"), `${counted(status.overBudget, "intent")} cannot go on within the budget`),
                meta(["Raise it with ", h("code", {}, "git ft budget")]),
                badge("budget", "warn"),
            ),
        moreHeld > 0 &&
            row(
                "held",
                link(visit.to("review"), `${held.length > 0 ? "And " : ""}${counted(moreHeld, "held change")}`),
                null,
            ),
        ...escalated.map((intent) =>
            row(
                `intent-${intent.id}`,
                link(visit.to("board", intent.id), intent.title),
                meta(intent.reason, ago(intent.updated)),
                badge("escalated", "warn"),
            ),
        ),
        moreEscalated > 0 &&
            row("escalated", link(visit.to("board"), `And ${counted(moreEscalated, "escalated intent")}`), null),
    ].filter(Boolean);
    return items.length > 0
        ? h("div", { class: "urgent" }, card("Needs a person", null, rows(items)))
        : h(
              "div",
              { class: "notice good" },
              h("strong", {}, "Nothing needs a person."),
              " No change is held, and no work is escalated.",
          );
}

/**
 * @param {string} label
 * @param {Child} value
 * @param {Child} below
 */
function tile(label, value, below) {
    return h("div", { class: "card tile" }, h("h2", {}, label), h("div", { class: "value" }, value), meta(below));
}

/**
 * @param {Visit} visit
 * @param {string} trunk
 * @param {Releases | null} releases
 */
function tiles(visit, trunk, releases) {
    const live = releases?.items.find(({ id }) => id === releases.live);
    const { certified, uncertified, testing, intents, landings, queued, held } = visit.status;
    const lag = !certified
        ? link(visit.to("checks"), "no commit has passed yet")
        : uncertified === 0
          ? `level with ${visit.branch ?? "trunk"}`
          : `${counted(uncertified, "commit")} behind${testing ? ", testing" : ""}`;
    return h(
        "div",
        { class: "tiles" },
        tile(
            visit.branch ?? "Trunk",
            [commitLink(visit, trunk), healthBadge(visit.status)],
            counted(landings, "landing"),
        ),
        tile("Certified", certified ? commitLink(visit, certified) : "none", lag),
        live &&
            tile("Live", link(visit.to("requests"), `Release ${live.id}`), [
                commitLink(visit, live.commit),
                " ",
                releaseLink(live),
            ]),
        tile("Queued", link(visit.to("review"), queued.toLocaleString("en")), `and ${held} held`),
        tile(
            "Being worked on",
            link(visit.to("board"), intents.taken.toLocaleString("en")),
            `${intents.open} open, ${intents.blocked} blocked`,
        ),
    );
}

/**
 * @param {Visit} visit
 * @param {Activity["lanes"]} lanes
 */
function laneBars(visit, lanes) {
    if (!visit.may("viewer")) {
        return needsToken("Lanes");
    }
    return lanes.length === 0
        ? empty("No lane has had work in this time.")
        : bars(
              lanes
                  .slice(0, 12)
                  .map((lane) => [
                      lane.name === "." ? "(root)" : lane.name,
                      lane.landings,
                      [
                          lane.braked && badge("braked", "bad"),
                          lane.queued > 0 && badge(`${lane.queued} queued`, "info"),
                          lane.landings.toLocaleString("en"),
                      ],
                  ]),
          );
}

/**
 * It asks for no more than there have lately been, so that the server need not search far.
 * @param {Visit} visit
 * @param {Activity} activity
 */
async function latestReturns(visit, activity) {
    const count = Object.values(activity.total.returns).reduce((sum, more) => sum + more, 0);
    if (count === 0 || !visit.may("viewer")) {
        return null;
    }
    /** @type {List<Outcome>} */
    const list = await get(visit.api("proposals", { status: "returned", limit: String(Math.min(count, listedMax)) }));
    return card(
        "Latest returns",
        null,
        rows(
            list.items.map((outcome) =>
                row(
                    outcome.proposal,
                    link(visit.to("review", outcome.proposal), outcome.message),
                    meta(outcome.code, outcome.user, ago(outcome.time)),
                ),
            ),
        ),
    );
}

/** @param {Visit} visit */
function pauseButton(visit) {
    const pause = () =>
        ask(
            "Pause landing",
            "Pause",
            "primary",
            reasonField("Why", false, "Pushes wait, and are told this."),
            (value) => post(visit.api("pause"), { reason: value("reason") }),
        );
    return visit.status.paused
        ? confirmButton("Resume landing", "What has been waiting will land.", visit.api("resume"), {
              paused: visit.status.paused,
          })
        : button("Pause landing…", pause);
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function overviewPage(visit) {
    const { status, repository } = visit;
    const top = heading(
        repository.name,
        meta(h("code", {}, cloneUrl(visit)), repository.public && "public"),
        status.trunk && [!visit.branch && previewButton(visit), visit.may("admin") && pauseButton(visit)],
    );
    if (!status.trunk) {
        return { title: "Overview", body: [top, card("Get started", null, nothingImported(visit))] };
    }
    const limit = String(listedMax);
    /** @type {[Activity, List<Landing>, List<Outcome> | false, List<Intent> | false]} */
    const [activity, landings, held, escalated] = await Promise.all([
        get(visit.api("activity", { minutes: visit.query.get("minutes") ?? "10" })),
        get(visit.api("landings", { limit: "8" })),
        status.held > 0 && visit.may("viewer") && get(visit.api("proposals", { status: "held", limit })),
        status.intents.escalated > 0 && get(visit.api("intents", { state: "escalated", limit })),
    ]);
    const releases = await latestReleases(visit);
    return {
        title: "Overview",
        body: [
            top,
            needsPerson(
                visit,
                held ? held.items : [],
                escalated ? escalated.items : [],
                await requestsForPeople(visit, listedMax),
                releases,
            ),
            await inboxCard(visit),
            tiles(visit, status.trunk, releases),
            h(
                "div",
                { class: "heading minor" },
                h("h2", {}, "Activity"),
                switcher(
                    visit,
                    "minutes",
                    [
                        ["10", "10 min"],
                        ["60", "Hour"],
                        ["1440", "Day"],
                    ],
                    "10",
                ),
            ),
            charts(activity),
            h(
                "div",
                { class: "split" },
                card(
                    "Latest landings",
                    link(visit.to("landings"), "All"),
                    status.landings === 0
                        ? nothingLanded(visit)
                        : rows(landings.items.map((landing) => landingRow(visit, landing))),
                ),
                h(
                    "div",
                    { class: "stack" },
                    pullCard(visit),
                    await branchesCard(visit),
                    card("Lanes", meta("landings in this time"), laneBars(visit, activity.lanes)),
                    await latestReturns(visit, activity),
                ),
            ),
        ],
    };
}
