// Signing in and out. The browser keeps only a token of 12 hours, whichever way it was got.

import { get, post, Refused, send, tokenKey } from "./api.js";

const revokedPrefix = "fasttrunk.revoke.";
const begunKey = "fasttrunk.sign-in";

let hasEnded = false;

/** Whether the session has expired or been revoked, and nobody has signed in since. */
export function sessionHasEnded() {
    return hasEnded;
}

/** @returns {Promise<Me | null>} */
export async function whoAmI() {
    try {
        return localStorage.getItem(tokenKey) ? await get("/me") : null;
    } catch (error) {
        if (error instanceof Refused && error.status === 401) {
            localStorage.removeItem(tokenKey);
            hasEnded = true;
            return null;
        }
        throw error;
    }
}

/** @param {{ token: string }} session */
function keep({ token }) {
    localStorage.setItem(tokenKey, token);
    hasEnded = false;
}

/** @param {string} token */
export async function signIn(token) {
    if (!/^[!-~]+$/.test(token)) {
        throw new Refused(401, { message: "that is not a token", hint: "paste it with nothing around it" });
    }
    keep(await (await send("/sign-in/token", { method: "POST" }, token)).json());
}

export async function leaveForProvider() {
    /** @type {{ url: string, ticket: string, returnUrl: string }} */
    const { url, ticket, returnUrl } = await post("/sign-in/start");
    const { origin } = new URL(returnUrl);
    if (origin !== location.origin) {
        const hint = "Sign in there, or have the operator set public-url";
        throw new Refused(409, { message: `the provider sends people back to ${origin}`, hint });
    }
    sessionStorage.setItem(begunKey, JSON.stringify({ ticket, from: location.pathname + location.search }));
    location.assign(url);
}

/** Takes the provider's answer from the address, and puts back the address at which the sign-in began. */
export async function returnFromProvider() {
    const answer = new URLSearchParams(location.search);
    /** @type {{ ticket?: string, from?: string }} */
    const { ticket = "", from = "/" } = JSON.parse(sessionStorage.getItem(begunKey) ?? "{}");
    sessionStorage.removeItem(begunKey);
    history.replaceState(null, "", from);
    if (!ticket) {
        throw new Refused(403, { message: "no sign-in was begun in this tab", hint: "Sign in again" });
    }
    if (!answer.has("code")) {
        const why = answer.get("error_description") ?? answer.get("error") ?? "it gave no reason";
        throw new Refused(403, { message: `the provider did not sign you in: ${why}`, hint: "" });
    }
    keep(await post("/sign-in/finish", { ticket, code: answer.get("code"), state: answer.get("state") ?? "" }));
}

/** The keys of the tokens that were signed out while the server was away. */
export function pendingRevocations() {
    return Object.keys(localStorage).filter((key) => key.startsWith(revokedPrefix));
}

export async function retryRevocations() {
    for (const key of pendingRevocations()) {
        const options = { method: "DELETE", signal: AbortSignal.timeout(5000) };
        const isOver = await send(
            `/tokens/${key.slice(revokedPrefix.length)}`,
            options,
            localStorage.getItem(key),
        ).then(
            () => true,
            (error) => error instanceof Refused && [401, 404].includes(error.status),
        );
        if (isOver) {
            localStorage.removeItem(key);
        }
    }
}

/** @param {Me} me */
export async function signOut(me) {
    localStorage.setItem(revokedPrefix + me.tokenId, localStorage.getItem(tokenKey) ?? "");
    localStorage.removeItem(tokenKey);
    await retryRevocations();
}
