// Highlighting. Prism only finds the tokens, and the elements are made here, so text stays text.

import { h } from "./dom.js";
import Prism from "./prism.js";

// Prism's patterns can take very long on such text, which is mostly generated.
const [lineLengthMax, lengthMax] = [1000, 300000];

/**
 * Turns a table of a name and its members around.
 * @param {Record<string, string>} table
 */
function byMember(table) {
    return new Map(
        Object.entries(table).flatMap(([name, members]) => members.split(" ").map((member) => [member, name])),
    );
}

// Any other ending is tried as a language's name.
const languages = byMember({
    bash: "zsh",
    c: "h",
    cmake: "cmakelists.txt",
    cpp: "cc cxx hh hpp",
    hcl: "tf",
    javascript: "cjs mjs",
    makefile: "mk",
    rust: "rs",
    typescript: "cts mts",
});

// pages.css has a colour for each.
const kinds = byMember({
    comment: "comment prolog doctype",
    keyword: "keyword tag selector atrule directive instruction",
    string: "string char attr-value regex url template-string triple-quoted-string",
    value: "number boolean constant builtin variable",
    name: "function class-name property attr-name key title table",
});

/**
 * The text of `token` in pieces, each with the kind of the innermost token that has one.
 * @param {import("./prism.js").Token | import("./prism.js").Token[]} token
 * @param {string | undefined} kind
 * @returns {[string, string | undefined][]}
 */
function piecesOf(token, kind) {
    if (typeof token === "string") {
        return [[token, kind]];
    }
    return Array.isArray(token)
        ? token.flatMap((part) => piecesOf(part, kind))
        : piecesOf(token.content, kinds.get(token.type) ?? kind);
}

/**
 * @param {string} path
 * @param {string[]} lines
 * @returns {Child[]} One for each line.
 */
export function highlighted(path, lines) {
    const name = path.slice(path.lastIndexOf("/") + 1).toLowerCase();
    const ending = name.slice(name.lastIndexOf(".") + 1);
    const grammar = Prism.languages[languages.get(name) ?? languages.get(ending) ?? ending];
    const text = lines.join("\n");
    if (
        typeof grammar !== "object" ||
        !text ||
        text.length > lengthMax ||
        lines.some((line) => line.length > lineLengthMax)
    ) {
        return lines;
    }
    /** @type {Child[][]} */
    const made = [[]];
    for (const [piece, kind] of piecesOf(Prism.tokenize(text, grammar), undefined)) {
        piece.split("\n").forEach((part, at) => {
            if (at > 0) {
                made.push([]);
            }
            made.at(-1)?.push(kind && part ? h("span", { "data-syntax": kind }, part) : part);
        });
    }
    return made;
}
