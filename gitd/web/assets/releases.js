// The latest releases.

import { get } from "./api.js";
import { confirmButton } from "./dialogs.js";
import { h } from "./dom.js";
import { ago, badge, card, commitLink, meta, outsideLink, row, rows } from "./parts.js";

/**
 * A command has printed the address.
 * @param {Release} release
 */
export function releaseLink({ url }) {
    return outsideLink(url, url ?? "");
}

/**
 * The latest, newest first, and then the live one if it is not among them.
 * @param {Visit} visit
 */
export async function latestReleases(visit) {
    /** @type {Releases | null} */
    const list = visit.may("viewer") ? await get(visit.api("releases", { limit: "6" })) : null;
    if (list?.live && !list.items.some(({ id }) => id === list.live)) {
        list.items.push(await get(visit.api(`releases/${list.live}`)));
    }
    return list;
}

/** @param {Visit} visit */
export async function releasesCard(visit) {
    const list = await latestReleases(visit);
    if (!list?.items.length) {
        return null;
    }
    const rollback =
        visit.may("admin") &&
        list.previous &&
        confirmButton(
            "Roll back",
            `Release ${list.previous} is made again, in place of release ${list.live}. Trunk stays as it is.`,
            visit.api("releases/rollback"),
            { live: list.live },
        );
    return card(
        "Releases",
        rollback,
        rows(
            list.items.map((release) =>
                row(
                    release.id,
                    [`Release ${release.id}`, release.restores && `, back to ${release.restores}`],
                    meta(
                        commitLink(visit, release.commit),
                        ago(release.created),
                        release.summary,
                        releaseLink(release),
                        release.state === "failed" && h("code", {}, `git ft release log ${release.id}`),
                    ),
                    release.id === list.live
                        ? badge("live", "good")
                        : badge(release.state, release.state === "failed" ? "bad" : "plain"),
                ),
            ),
        ),
    );
}
