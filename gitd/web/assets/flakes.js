// The tests that fail by chance, and their quarantine.

import { getAll, post } from "./api.js";
import { ask, field, reasonField } from "./dialogs.js";
import { h } from "./dom.js";
import { badge, button, card, counted, intentLink, link, meta, row, rows } from "./parts.js";

/**
 * @param {Visit} visit
 * @param {TestRecord} test
 */
function quarantineButton(visit, test) {
    const path = `/repos/${visit.repository.name}/tests/${test.id}/quarantine`;
    const days = field("Days", h("input", { name: "days", type: "number", min: 1, max: 30, value: 7, required: true }));
    const begin = () =>
        ask(
            `Quarantine ${test.name}`,
            "Quarantine",
            "danger",
            [reasonField("Why", true, "Changes land though this test fails. Your name goes on the record."), days],
            (value) => post(path, { reason: value("reason"), days: Number(value("days")) }, "PUT"),
        );
    const end = () =>
        ask(`End the quarantine of ${test.name}`, "End it", "primary", [], () => post(path, {}, "DELETE"));
    return test.quarantine ? button("End quarantine…", end) : button("Quarantine…", begin);
}

/** @param {Visit} visit */
export async function flakyTestsCard(visit) {
    /** @type {TestRecord[]} */
    const tests = await getAll(visit.api("tests", { all: "false" }));
    const items = tests.map((test) =>
        row(
            test.id,
            test.name || test.id,
            meta(
                test.check,
                counted(test.flakes, "flake"),
                link(visit.to("checks", test.lastFailure), counted(test.failures, "failure")),
                test.intent && intentLink(visit, test.intent),
                test.quarantine &&
                    `${test.quarantine.by}, until ${test.quarantine.until.slice(0, 10)}: ${test.quarantine.reason}`,
            ),
            visit.may("admin") && quarantineButton(visit, test),
            badge(test.quarantine ? "in quarantine" : "flaky", "warn"),
        ),
    );
    return items.length > 0 && card("Flaky tests", null, rows(items));
}
