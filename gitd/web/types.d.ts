// What the API answers, as far as the pages use it. gitd/api/openapi.yaml describes all of it.

interface List<Item> {
    items: Item[];
    next: string | null;
}
interface Problem {
    message: string;
    hint: string;
}
interface Me {
    user: string;
    role: string;
    repos: string[] | null;
    tokenId: string;
}
interface User {
    name: string;
    role: string;
    repos: string[] | null;
    sponsor: string | null;
    groups: string[];
    identity: string | null;
    sshKeys: { id: string; label: string; fingerprint: string }[];
}
interface Token {
    id: string;
    label: string;
    role: string;
    repos: string[] | null;
    created: string;
    expires: string | null;
}
interface Repository {
    name: string;
    trunk: string;
    public: boolean;
}

interface Branch {
    name: string;
    trunk: boolean;
    tip: string | null;
    certified: string | null;
}

interface Upstream {
    url: string;
    problem: Problem | null;
    followProblem: Problem | null;
    mirrorProblem: Problem | null;
    pullProblem: Problem | null;
    checksProblem: Problem | null;
    clashes: (Problem & { ref: string })[];
    pullRequest: { number: number; url: string; commit: string } | null;
    awaitedIntents: string[];
}

interface Status {
    trunk: string | null;
    landings: number;
    queued: number;
    held: number;
    overBudget: number;
    hasPreview: boolean;
    intents: Record<"blocked" | "open" | "taken" | "escalated", number>;
    paused: { by: string; reason: string; since: string } | null;
    halted: { reason: string; tip: string | null } | null;
    upstream: Upstream | null;
    certified: string | null;
    uncertified: number;
    health: "unknown" | "green" | "red";
    tested: string | null;
    testing: string | null;
    failedRun: string | null;
    bisecting: number | null;
    firstBad: string | null;
    culprits: string[];
    repair: string | null;
    braked: string[];
    lostTests: string | null;
    checkProblem: string | null;
}

interface Tally {
    landings: number;
    waitMs: number | null;
    slowWaitMs: number | null;
    returns: Record<string, number>;
}

interface Activity {
    start: string;
    stepSeconds: number;
    steps: Tally[];
    total: Tally;
    lanes: { name: string; landings: number; queued: number; braked: boolean }[];
    hotFiles: { path: string; returns: number }[];
}

interface Decision {
    layer: string;
    action: string;
    by: string;
    reason?: string;
    self?: boolean;
    model?: string;
    confidenceThousandths?: number;
}

interface NotedProposal {
    agentKind: string;
    worker?: string;
    sponsor?: string;
    model?: string;
    lane?: string;
    base: string;
    reads: string;
    intent: { id?: string; title: string; why?: string; request?: string };
    readSet: { path: string; firstLine?: number; lastLine?: number; symbol?: string }[];
    searches?: string[];
    merged?: { path: string }[];
    decisions: Decision[];
    evidence: { checks: { name: string; ok: boolean; ms: number; run?: string }[] };
    remarks?: string[];
    reverts?: string;
    backportOf?: string;
    rivals?: { intent: string; reason: string }[];
}

interface Landing {
    commit: string;
    subject: string;
    user: string;
    time: string;
    proposal: string | null;
    intent: string | null;
    certified: boolean;
    revertedBy: string | null;
    paths: string[];
}

interface WholeLanding extends Landing {
    branch: string;
    adopted: boolean;
    body: string;
    verdict: string;
    reason: string | null;
    answerable: string | null;
    note: { landingId: string; proposals: NotedProposal[] } | null;
    diff: string;
    omitted: string | null;
}

interface Entry {
    name: string;
    kind: string;
    items?: Entry[];
    count?: number;
}
interface Place {
    path: string;
    kind: string;
    commit: string;
    next: string | null;
}
interface Directory extends Place {
    items: Entry[];
    count: number;
}
interface TextFile extends Place {
    text: string | null;
    bytes: number;
    firstLine: number;
}

interface Origin {
    commit: string;
    subject: string;
    user: string;
    time: string;
    intent?: string | null;
    title?: string;
    why?: string;
}

interface Intent {
    id: string;
    branch?: string;
    kind: string;
    state: string;
    title: string;
    why: string;
    paths: string[];
    priority: number;
    after: string[];
    conflictsWith: string[];
    createdBy: string;
    updated: string;
    lease: { user: string } | null;
    reason?: string;
    commit?: string | null;
    proposal?: string;
    attemptAt?: string;
    /** The board works it out: those of `after` that are not known to have landed. */
    waitsOn?: string[];
    request?: string;
    contest?: string;
    certified?: boolean;
}

interface Rule {
    paths: string[];
    forbid: string;
}

interface Outcome {
    branch: string;
    status: string;
    proposal: string;
    head: string;
    user: string;
    time: string;
    code?: string;
    subject?: string;
    message?: string;
    hint?: string;
    commits?: { to: string }[];
    commitCount?: number;
    follows?: string;
    worker?: string;
    body?: string;
    mayApprove?: boolean;
    since?: { proposal: string; diff: string; omitted: string | null };
    paths?: { path: string; reason: string; movedBy?: string; diff?: string; hunks?: string }[];
    run?: string;
    log?: string;
    review?: {
        earlier?: string[];
        awaits: string;
        concerns: { check: string; message: string; lines: string }[];
        decisions?: Decision[];
    };
    version?: string | null;
    why?: string;
    intent?: string;
    diff?: string;
    omitted?: string | null;
    suggestedRule?: Rule | null;
}

/** The browser has a Comment of its own. */
interface Remark {
    id: string;
    proposal: string;
    user: string;
    time: string;
    text: string;
    path: string | null;
    line: number | null;
    replyTo: string | null;
}

interface Inbox {
    items: { kind: string; id?: string; proposal: string; subject: string; text: string; time: string }[];
    lastNotice: string | null;
}

interface Run {
    id: string;
    check: string;
    purpose: string;
    status: string;
    summary: string;
    commit: string | null;
    proposals: string[];
    started: string;
    ms: number;
    branch?: string;
    url?: string | null;
    failing: string[];
    files: { name: string; bytes: number }[];
}

interface Spend {
    tokens: number;
    costMicros: number;
}

interface Attempt {
    ending: string;
    user: string;
    model: string;
    text: string;
    spent: Spend;
    time: string;
    newFiles: string[];
}

interface Contest {
    winner: string | null;
    entrants: {
        intent: string;
        proposal: string | null;
        changedLines: number;
        tested: boolean;
        lostBecause: string | null;
        checks: { name: string; run: string; ok: boolean; optional: boolean }[];
    }[];
}

interface Release {
    id: string;
    commit: string;
    state: string;
    restores: string | null;
    created: string;
    url: string | null;
    summary: string | null;
}

interface Releases extends List<Release> {
    live: string | null;
    previous: string | null;
}

/** The browser has a Request of its own. */
interface TestRecord {
    id: string;
    check: string;
    name: string;
    failures: number;
    lastFailure: string;
    flakes: number;
    intent: string | null;
    quarantine: { until: string; by: string; reason: string } | null;
}

interface Criterion {
    text: string;
    isCommand: boolean;
    state: string;
    reason: string | null;
    quotes: string[];
    model: string | null;
    tickedBy: string | null;
}

interface Wish {
    id: string;
    text: string;
    stage: string;
    reason: string | null;
    needsPerson: boolean;
    held: string | null;
    createdBy: string;
    created: string;
    plan: string;
    exchanges: { questions: string[]; answer: string | null }[];
    tasks: Intent[];
    criteria: Criterion[];
    spent: Spend | null;
    budget: Spend | null;
    release: Release | null;
    duplicate?: boolean;
}

interface WishGroup extends List<Wish> {
    name: string;
    count: number;
}

/** What a page is made from. */
interface Visit {
    repository: Repository;
    /** Null for an anonymous visitor. */
    user: string | null;
    /** The protected branch that the pages show. Null for trunk. */
    branch: string | null;
    status: Status;
    /** The address after /NAME/SECTION/. */
    rest: string;
    query: URLSearchParams;
    /** Whether the visitor's token covers the repository, and has at least that role. */
    may(role: string): boolean;
    /** The address of one of this repository's pages. */
    to(...parts: string[]): string;
    /** The same for its API. */
    api(path: string, query?: Record<string, string | null>): string;
}

interface Page {
    title: string;
    body: Child[];
    /** It is large and does not change by itself, so events do not redraw it. */
    still?: boolean;
    /** Tells, at less cost than drawing it, that a still page has changed after all. */
    isOutdated?(visit: Visit): boolean | Promise<boolean>;
}

type Child = Node | string | number | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | null | undefined | (() => unknown)>;
