// The forms for signing in.

import { field, form, tell } from "./dialogs.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { button } from "./parts.js";
import { leaveForProvider, signIn } from "./session.js";

async function signInForms() {
    /** @type {{ provider: string | null }} */
    const { provider } = await get("/sign-in").catch(() => ({ provider: null }));
    const token = field(
        "Token",
        h("input", { name: "token", type: "password", required: true, autocomplete: "off" }),
        provider ? "" : "The first one is in owner.token in the server's data directory. gitd user add makes more.",
    );
    return [
        provider && form(null, h("button", { class: "button primary" }, `Sign in with ${provider}`), leaveForProvider),
        form(
            token,
            h("button", { class: provider ? "button" : "button primary" }, provider ? "Use the token" : "Sign in"),
            async (value) => {
                await signIn(value("token"));
                dispatchEvent(new Event("signed"));
            },
        ),
    ];
}

export async function askToSignIn() {
    tell("Sign in", await signInForms());
}

/**
 * @param {string} why
 * @returns {Promise<Page>}
 */
export async function signInPage(why) {
    const body = h(
        "section",
        { class: "card welcome" },
        h("img", { src: "/-/icon.svg", alt: "" }),
        h("h1", {}, "Sign in to FastTrunk"),
        h("p", {}, why),
        await signInForms(),
    );
    return { title: "Sign in", body: [body], still: true };
}

/** @param {string} things */
export function needsToken(things) {
    return h(
        "div",
        { class: "empty" },
        h("p", {}, `${things} are shown only to those whose token covers this repository.`),
        button("Sign in…", askToSignIn, "primary"),
    );
}
