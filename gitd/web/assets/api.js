// Calls to the server. The token goes in a header and never in a cookie, so no other site's request can carry it.

export const tokenKey = "fasttrunk.token";
// A server that takes longer to answer a read is as good as away.
const readPatienceMs = 20000;

export class Refused extends Error {
    /** @param {number} status @param {Problem} problem */
    constructor(status, problem) {
        super(problem.message);
        this.status = status;
        this.hint = problem.hint;
    }
}

/**
 * @param {string} path
 * @param {RequestInit & { headers?: Record<string, string> }} options
 */
export async function send(path, options = {}, token = localStorage.getItem(tokenKey)) {
    const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...options.headers };
    // Without "omit", a 401 would open the browser's own password box.
    const response = await fetch(`/api/v1${path}`, { ...options, headers, credentials: "omit" }).catch(() => {
        const hint = options.method
            ? "try again when it is back; nothing is sent until then"
            : "this page keeps trying";
        throw new Refused(0, { message: "the server cannot be reached", hint });
    });
    if (response.status === 401 && token && token === localStorage.getItem(tokenKey)) {
        throw new Refused(401, { message: "Your session has ended", hint: "Sign in again" });
    }
    if (!response.ok) {
        const body = await response.json().catch(() => ({}));
        throw new Refused(response.status, body.error ?? { message: `the answer was ${response.status}`, hint: "" });
    }
    return response;
}

/**
 * @template Answer
 * @param {string} path
 * @returns {Promise<Answer>}
 */
export async function get(path) {
    return (await send(path, { signal: AbortSignal.timeout(readPatienceMs) })).json();
}

/**
 * Every page of a list.
 * @template Item
 * @param {string} path It has a query already.
 * @returns {Promise<Item[]>}
 */
export async function getAll(path) {
    const items = [];
    for (let cursor = /** @type {string | null} */ (""); cursor !== null; ) {
        /** @type {List<Item>} */
        const list = await get(`${path}&cursor=${encodeURIComponent(cursor)}`);
        items.push(...list.items);
        cursor = list.next;
    }
    return items;
}

/**
 * @template Answer
 * @param {string} path
 * @param {object} body
 * @returns {Promise<Answer>}
 */
export async function post(path, body = {}, method = "POST") {
    return (await send(path, { method, body: JSON.stringify(body) })).json();
}

/**
 * Calls `heard` whenever the feed has events, until it ends or `signal` is aborted.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {() => void} heard
 */
export async function follow(path, signal, heard) {
    const reader = (await send(path, { signal, headers: { Accept: "text/event-stream" } })).body?.getReader();
    const decoder = new TextDecoder();
    for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
        // Anything but a comment, which only keeps the connection open.
        if (/^[^:\n]/m.test(decoder.decode(read.value))) {
            heard();
        }
    }
}
