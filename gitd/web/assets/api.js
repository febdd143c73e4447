// Calls to the server. The token goes in a header and never in a cookie, so no other site's request can carry it.

const tokenKey = "fasttrunk.token";
const sessionSeconds = 12 * 3600;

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
        throw new Refused(0, { message: "the server cannot be reached", hint: "this page keeps trying" });
    });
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
    return (await send(path)).json();
}

/**
 * @template Answer
 * @param {string} path
 * @param {object} body
 * @returns {Promise<Answer>}
 */
export async function post(path, body = {}) {
    return (await send(path, { method: "POST", body: JSON.stringify(body) })).json();
}

/** @returns {Promise<Me | null>} */
export async function whoAmI() {
    try {
        return localStorage.getItem(tokenKey) ? await get("/me") : null;
    } catch (error) {
        if (error instanceof Refused && error.status === 401) {
            localStorage.removeItem(tokenKey);
            return null;
        }
        throw error;
    }
}

/**
 * The browser keeps only a short-lived token that is made from the one given.
 * @param {string} token
 */
export async function signIn(token) {
    if (!/^[!-~]+$/.test(token)) {
        throw new Refused(401, { message: "that is not a token", hint: "paste it with nothing around it" });
    }
    const body = JSON.stringify({ seconds: sessionSeconds, label: "web view" });
    localStorage.setItem(tokenKey, (await (await send("/tokens", { method: "POST", body }, token)).json()).token);
}

/** @param {Me} me */
export async function signOut(me) {
    await send(`/tokens/${me.tokenId}`, { method: "DELETE" }).catch(() => null);
    localStorage.removeItem(tokenKey);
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
