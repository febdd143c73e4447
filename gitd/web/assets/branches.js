// The protected branches, and the pull request that carries trunk to the upstream.

import { get } from "./api.js";
import { badge, card, commitLink, intentLink, link, meta, outsideLink, queryOf, row, rows } from "./parts.js";

/** @param {Visit} visit */
export async function branchesCard(visit) {
    /** @type {List<Branch>} */
    const list = await get(visit.api("branches", { limit: "200" }));
    const items = list.items.map(({ name, trunk, tip, certified }) =>
        row(
            name,
            link(`/${visit.repository.name}${queryOf({ branch: trunk ? null : name })}`, name),
            meta(tip && commitLink(visit, tip)),
            trunk && badge("trunk"),
            certified !== null && certified === tip && badge("certified", "good"),
        ),
    );
    return items.length > 1 && card("Branches", null, rows(items));
}

/** @param {Visit} visit */
export function pullCard(visit) {
    const { pullRequest: pull, awaitedIntents = [] } = visit.status.upstream ?? {};
    const title = pull ? `Pull request ${pull.number}` : "The next pull request";
    const below = meta(
        pull && ["up to ", commitLink(visit, pull.commit)],
        ...awaitedIntents.map((id) => ["waits for ", intentLink(visit, id)]),
    );
    return (
        (pull || awaitedIntents.length > 0) &&
        card("Upstream", null, rows([row("pull", outsideLink(pull?.url, title) ?? title, below)]))
    );
}
