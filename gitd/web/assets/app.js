// Finds the page for an address, draws it, and draws it again as events arrive.

import { follow, get, getAll, Refused } from "./api.js";
import { boardPage } from "./board.js";
import { checksPage } from "./checks.js";
import { codePage } from "./code.js";
import { ask } from "./dialogs.js";
import { h, redraw } from "./dom.js";
import { homePage } from "./home.js";
import { landingsPage } from "./landings.js";
import { overviewPage } from "./overview.js";
import { ago, badge, button, counted, explain, hasRole, link, notice, queryOf } from "./parts.js";
import { requestsPage } from "./requests.js";
import { reviewPage } from "./review.js";
import {
    pendingRevocations,
    retryRevocations,
    returnFromProvider,
    sessionHasEnded,
    signIn,
    signOut,
    whoAmI,
} from "./session.js";
import { askToSignIn, signInPage } from "./signin.js";
import { usersPage } from "./users.js";

// The least time between two redraws, and the most: not all that changes has an event, and a visitor may have no feed.
const [redrawGapMs, redrawEveryMs] = [700, 4000];

/** @type {[string, string, (visit: Visit) => Promise<Page>][]} pages.cpp lists the same addresses. */
const sections = [
    ["", "Overview", overviewPage],
    ["landings", "Landings", landingsPage],
    ["code", "Code", codePage],
    ["requests", "Requests", requestsPage],
    ["board", "Board", boardPage],
    ["review", "Review", reviewPage],
    ["checks", "Checks", checksPage],
];

const banner = /** @type {HTMLElement} */ (document.getElementById("top"));
const main = /** @type {HTMLElement} */ (document.getElementById("main"));

/** @type {{ me: Me | null, repositories: Repository[] } | null} */
let session = null;
/** @type {{ path: string, stop: AbortController } | null} */
let feed = null;
/** What is on the screen. */
let shown = { address: "", page: /** @type {Page | null} */ (null), visit: /** @type {Visit | null} */ (null) };
/** @type {Child} Why the last sign-in by a link or through the provider failed. */
let signInProblem = null;
let drawings = 0;
let timer = 0;
let isDrawing = false;
let hasNews = false;

async function loadSession() {
    return { me: await whoAmI(), repositories: /** @type {Repository[]} */ (await getAll("/repos?limit=1000")) };
}

/**
 * @param {Me | null} me
 * @param {Repository} repository
 * @param {string[]} rest
 * @returns {Promise<Visit>}
 */
async function visitTo(me, repository, rest) {
    const { name } = repository;
    const query = new URLSearchParams(location.search);
    const branch = query.get("branch") === repository.trunk ? null : query.get("branch");
    return {
        repository,
        user: me?.user ?? null,
        branch,
        status: await get(`/repos/${name}/status${queryOf({ branch })}`),
        rest: rest.join("/"),
        query,
        may: (role) => (me?.repos?.includes(name) ?? true) && hasRole(me, role),
        to: (...parts) =>
            [`/${name}`, ...parts.filter(Boolean).map(encodeURIComponent)].join("/") + queryOf({ branch }),
        api: (path, fields = {}) => `/repos/${name}/${path}${queryOf({ branch, ...fields })}`,
    };
}

/** @param {Visit} visit */
function tabs(visit) {
    const { held, intents, health } = visit.status;
    /** @type {Record<string, Child>} */
    const marks = {
        review: held > 0 && badge(String(held), "warn"),
        board: intents.escalated > 0 && badge(String(intents.escalated), "warn"),
        checks: health === "red" && badge("red", "bad"),
    };
    const current = location.pathname.split("/")[2] ?? "";
    return h(
        "nav",
        { class: "tabs", "aria-label": "Repository" },
        sections.map(([section, label]) =>
            h("a", { href: visit.to(section), "aria-current": section === current && "page" }, label, marks[section]),
        ),
    );
}

/**
 * Signing out revokes the token, and so returns a revert that was ordered with it and still waits.
 * @param {Me} me
 * @param {Visit | null} visit
 */
async function leave(me, visit) {
    /** @type {List<Outcome> | null} */
    const queued =
        visit?.status.queued && visit.may("admin")
            ? await get(visit.api("proposals", { status: "queued", limit: "1000" })).catch(() => null)
            : null;
    signInProblem = null;
    const finish = () => signOut(me).then(startAfresh);
    if (queued?.items.some((outcome) => outcome.user === me.user)) {
        const warning =
            "A change of yours is still queued. If it is a revert that you ordered here, signing out cancels it.";
        ask("Sign out", "Sign out", "danger", h("p", {}, warning), finish);
    } else {
        await finish();
    }
}

/** A new cursor or branch is a new place, and a new choice of chart is not. */
function address() {
    const query = new URLSearchParams(location.search);
    return location.pathname + queryOf({ cursor: query.get("cursor"), branch: query.get("branch") });
}

/**
 * What every page must say.
 * @param {Visit | null} visit
 */
function alerts(visit) {
    const paused = visit?.status.paused;
    return [
        !session?.me && signInProblem && notice("bad", signInProblem),
        sessionHasEnded() && notice("warn", h("strong", {}, "Your session has ended."), " Sign in again."),
        pendingRevocations().length > 0 &&
            notice(
                "warn",
                "You are signed out here, but the server does not know yet. This page keeps trying to tell it.",
            ),
        paused &&
            notice(
                "warn",
                h("strong", {}, "Landing is paused"),
                [` by ${paused.by}, `, ago(paused.since), paused.reason && `: ${paused.reason}`, ". "],
                link(visit.to("review"), `${counted(visit.status.queued, "change")} queued`),
            ),
    ];
}

/**
 * @param {Visit | null} visit
 * @param {boolean} isOffline
 */
function drawBanner(visit, isOffline) {
    const me = session?.me;
    const account = me
        ? [
              h("a", { class: "user", href: `/-/users/${me.user}` }, me.user),
              button("Sign out", () => leave(me, visit), "quiet"),
          ]
        : !document.querySelector(".welcome") && button("Sign in", askToSignIn, "quiet");
    redraw(banner, [
        h(
            "div",
            { class: "bar" },
            h(
                "a",
                { class: "brand", href: "/" },
                h("img", { src: "/-/icon.svg", alt: "" }),
                h("span", {}, "FastTrunk"),
            ),
            visit && h("a", { class: "place", href: `/${visit.repository.name}` }, visit.repository.name),
            visit?.branch && h("a", { class: "place", href: visit.to() }, visit.branch),
            h(
                "span",
                { class: `pulse ${isOffline ? "off" : ""}`, role: "status" },
                isOffline ? "Offline" : visit && "Live",
            ),
            account,
        ),
        visit && tabs(visit),
        alerts(visit),
    ]);
}

/**
 * @param {Child} why
 * @returns {Page}
 */
function problemPage(why) {
    return {
        title: "Not shown",
        body: [notice("bad", why), h("p", {}, link(`/${shown.visit?.repository.name ?? ""}`, "Back to the start"))],
    };
}

/**
 * The page for an address that is in no repository.
 * @param {{ me: Me | null, repositories: Repository[] }} known
 * @param {string} name
 * @param {string[]} rest
 */
function outsidePage({ me, repositories }, name, [section, user = ""]) {
    if (!name) {
        return homePage(me, repositories);
    }
    if (!me) {
        return signInPage(
            name === "-" ? "See your tokens and keys." : "This repository is private, or does not exist.",
        );
    }
    return name === "-" && section === "users"
        ? usersPage(me, user)
        : problemPage(`There is no repository named ${name} that you can read.`);
}

/**
 * The page is null if it is to stay as it is.
 * @param {boolean} keepsPage
 * @returns {Promise<[Visit | null, Page | null]>}
 */
async function load(keepsPage) {
    const [typed = "", section = "", ...rest] = location.pathname.slice(1).split("/").map(decodeURIComponent);
    const name = typed.replace(/\.git$/, "");
    /** @param {Repository} known */
    const isNamed = (known) => known.name === name;
    session = session?.repositories.some(isNamed) ? session : await loadSession();
    const { me, repositories } = session;
    const repository = repositories.find(isNamed);
    if (!repository) {
        return [null, keepsPage ? null : await outsidePage(session, name, [section, ...rest])];
    }
    const visit = await visitTo(me, repository, rest);
    const pageOf = sections.find(([known]) => known === section)?.[2] ?? overviewPage;
    return [visit, keepsPage && !(await shown.page?.isOutdated?.(visit)) ? null : await pageOf(visit)];
}

/**
 * A hidden tab gives its connection back, since a browser allows a server only a few.
 * @param {Visit | null} visit
 */
function listen(visit) {
    const path = visit?.may("viewer") && !document.hidden ? visit.api("events") : null;
    if (feed?.path === path) {
        return;
    }
    feed?.stop.abort();
    const opened = path ? { path, stop: new AbortController() } : null;
    feed = opened;
    if (opened) {
        const since = Date.now();
        follow(opened.path, opened.stop.signal, hear)
            .catch(() => null)
            .then(() => {
                // A feed that has run and ended may mean that the server has gone.
                if (feed === opened && Date.now() - since > redrawEveryMs) {
                    hear();
                }
                feed = feed === opened ? null : feed;
            });
    }
}

function hear() {
    if (!hasNews && !isDrawing) {
        drawIn(redrawGapMs);
    }
    hasNews = true;
}

/** @param {number} ms */
function drawIn(ms) {
    clearTimeout(timer);
    timer = setTimeout(() => document.hidden || draw(false), ms);
}

/**
 * @param {Page} page
 * @param {boolean} isAsked
 */
function show(page, isAsked) {
    const isElsewhere = shown.address !== address();
    // A still page has listeners and typed text of its own, so it is never patched.
    if (isElsewhere || page.still || shown.page?.still) {
        main.replaceChildren();
    }
    redraw(main, page.body);
    if (isElsewhere && shown.address) {
        scrollTo(0, history.state?.scrollY ?? 0);
    }
    if (isAsked && shown.address && (isElsewhere || document.activeElement === document.body)) {
        main.focus({ preventScroll: true });
    }
    document.title = [page.title, shown.visit?.repository.name, "FastTrunk"].filter(Boolean).join(" · ");
    shown = { ...shown, address: address(), page };
}

/** @param {boolean} isAsked The visitor has gone somewhere or done something. */
async function draw(isAsked) {
    const drawing = ++drawings;
    [isDrawing, hasNews] = [true, false];
    clearTimeout(timer);
    const isHere = !isAsked && shown.address === address();
    let isOffline = false;
    await retryRevocations();
    const [visit, page] = await load(isHere && (shown.page?.still ?? false)).catch((error) => {
        const status = error instanceof Refused ? error.status : null;
        isOffline = [0, 502, 503, 504].includes(status ?? -1);
        session = status === 401 ? null : session;
        hasNews = status === 401;
        const problem = { ...problemPage(explain(error)), still: status === 400 || status === 404 };
        return /** @type {const} */ ([shown.visit, isOffline && isHere ? null : problem]);
    });
    if (drawing !== drawings) {
        return;
    }
    shown.visit = visit;
    if (page) {
        show(page, isAsked);
    }
    drawBanner(visit, isOffline);
    listen(isOffline ? null : visit);
    isDrawing = false;
    drawIn(hasNews ? redrawGapMs : redrawEveryMs);
}

function startAfresh() {
    session = null;
    shown.visit = null;
    listen(null);
    return draw(true);
}

/** @param {MouseEvent} event */
function followLink(event) {
    const href = event.target instanceof Element ? event.target.closest("a")?.getAttribute("href") : null;
    if (href && /^[/?]/.test(href) && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
        event.preventDefault();
        history.replaceState({ scrollY }, "");
        history.pushState(null, "", href);
        draw(true);
    }
}

/** A link may carry a token after "#token=", which no server is sent. It never replaces a session. */
async function start() {
    if (location.pathname === "/-/sign-in") {
        await returnFromProvider().catch((error) => {
            signInProblem = explain(error);
        });
    }
    const token = new URLSearchParams(location.hash.slice(1)).get("token");
    if (token) {
        history.replaceState(null, "", location.pathname + location.search);
        await whoAmI()
            .then((me) => (me ? undefined : signIn(token)))
            .catch(() => {
                signInProblem = "The token in that link does not work any more.";
            });
    }
    if (token || !shown.address) {
        await startAfresh();
    }
}

addEventListener("click", followLink);
addEventListener("popstate", () => {
    document.querySelector("dialog")?.close();
    return location.hash.startsWith("#token=") || draw(true);
});
addEventListener("hashchange", start);
addEventListener("changed", () => draw(true));
addEventListener("signed", startAfresh);
addEventListener("storage", startAfresh);
document.addEventListener("visibilitychange", () => (document.hidden ? listen(null) : draw(false)));
start();
