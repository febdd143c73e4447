// Building and updating elements. A string only ever becomes a text node, so nobody's words can become markup.

// Control characters and those that reorder or hide text, which could make a diff read as something that it is not.
// Joiners between emoji are spared, and so are those within the scripts that need them.
const unseen = /(?![\t\n])(?!(?<=[^\p{ASCII}])(?:\u200c|\u200d)[^\p{ASCII}])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** @param {string} text */
function spelledOut(text) {
    return text.replace(unseen, (found) => `‹U+${found.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`);
}

/**
 * @param {Element} parent
 * @param {Child} child
 */
function append(parent, child) {
    if (Array.isArray(child)) {
        child.forEach((item) => append(parent, item));
    } else if (child instanceof Node) {
        parent.append(child);
    } else if (child || child === 0) {
        parent.append(spelledOut(String(child).replaceAll("\r\n", "\n")));
    }
}

/**
 * @template {HTMLElement | SVGElement} Made
 * @param {Made} made
 * @param {Attributes} attributes
 * @param {Child} children
 */
function fill(made, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === "function") {
            made.onclick = value;
        } else if (value !== false && value !== null && value !== undefined) {
            made.setAttribute(name, value === true ? "" : String(value));
        }
    }
    append(made, children);
    return made;
}

/**
 * An element. A function among its attributes is called on a click.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
    return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
    return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Node} node */
function keyOf(node) {
    return node instanceof Element ? node.getAttribute("data-key") : null;
}

/**
 * @param {Node} shown
 * @param {Node} wanted
 */
function patch(shown, wanted) {
    if (!(shown instanceof Element && wanted instanceof Element)) {
        if (shown.nodeValue !== wanted.nodeValue) {
            shown.nodeValue = wanted.nodeValue;
        }
        return;
    }
    shown
        .getAttributeNames()
        .filter((name) => !wanted.hasAttribute(name))
        .forEach((name) => shown.removeAttribute(name));
    for (const { name, value } of wanted.attributes) {
        if (shown.getAttribute(name) !== value) {
            shown.setAttribute(name, value);
        }
    }
    if (shown instanceof HTMLElement && wanted instanceof HTMLElement) {
        shown.onclick = wanted.onclick;
    }
    patchChildren(shown, [...wanted.childNodes]);
}

/**
 * @param {Element} parent
 * @param {Node[]} wanted
 */
function patchChildren(parent, wanted) {
    const wantedKeys = new Set(wanted.map(keyOf));
    [...parent.childNodes].filter((node) => !wantedKeys.has(keyOf(node))).forEach((node) => node.remove());
    let shown = parent.firstChild;
    for (const node of wanted) {
        if (shown && shown.nodeName === node.nodeName && keyOf(shown) === keyOf(node)) {
            patch(shown, node);
            shown = shown.nextSibling;
        } else {
            parent.insertBefore(node, shown);
        }
    }
    while (shown) {
        const next = shown.nextSibling;
        shown.remove();
        shown = next;
    }
}

/**
 * Makes `parent` hold `children`, and leaves in place what it can, so that focus and scrolling outlast a redraw.
 * Elements with a `data-key` are told apart by it.
 * @param {Element} parent
 * @param {Child} children
 */
export function redraw(parent, children) {
    patchChildren(parent, [...h("div", {}, children).childNodes]);
}
