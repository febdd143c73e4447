// Opening a version of the project as a running app.

import { post } from "./api.js";
import { tell } from "./dialogs.js";
import { h } from "./dom.js";
import { button, explain, notice } from "./parts.js";

/**
 * The app gets a tab with no way back to this one.
 * @param {Visit} visit
 * @param {string | null} proposal Null for trunk.
 */
export function previewButton(visit, proposal = null) {
    /** @param {{ url: string, commit: string }} preview */
    const offer = ({ url, commit }) =>
        tell(
            "Preview",
            h("p", {}, `${commit.slice(0, 7)} runs in a sandbox, at an address of its own. Give it no real secret.`),
            h(
                "a",
                { class: "button primary", href: url, target: "_blank", rel: "noopener noreferrer" },
                "Open the app",
            ),
        );
    const start = () =>
        post(`/repos/${visit.repository.name}/previews`, { proposal }).then(offer, (error) =>
            tell("Preview", notice("bad", explain(error))),
        );
    return visit.status.hasPreview && visit.may("viewer") && button("Preview…", start);
}
