// What the browser check does within a page of the app. The helper calls one of the last six functions.
/* eslint no-unused-vars: ["error", { "varsIgnorePattern": "^(links|absence|failure|click|submit)$" }] */

/** @type {Record<string, string>} By an input's type. */
const samples = {
  color: "#336699",
  date: "2030-01-15",
  "datetime-local": "2030-01-15T12:00",
  email: "sample@example.com",
  month: "2030-01",
  password: "Sample-password-1",
  tel: "5550100",
  time: "12:00",
  url: "https://example.com/",
  week: "2030-W03",
};

/**
 * A fragment counts only where routers use it for a path.
 * @param {HTMLAnchorElement} anchor
 */
function addressOf(anchor) {
  return /^#[/!]/.test(anchor.hash)
    ? anchor.href
    : anchor.href.replace(/#.*/, "");
}

function anchors() {
  return [...document.querySelectorAll("a")].filter(
    (anchor) => anchor.origin === location.origin,
  );
}

/** @param {HTMLFormElement} form */
function fieldsOf(form) {
  return [
    ...form.querySelectorAll("input"),
    ...form.querySelectorAll("textarea"),
    ...form.querySelectorAll("select"),
  ];
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function sampleFor(field) {
  if (
    field instanceof HTMLInputElement &&
    (field.min || field.max || field.type === "number")
  ) {
    return field.min || field.max || "1";
  }
  const text =
    samples[field.type] ??
    (/mail/i.test(field.name) ? "sample@example.com" : "Sample");
  return text
    .padEnd(field.minLength, "x")
    .slice(0, field.maxLength < 0 ? undefined : field.maxLength);
}

/** @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} field */
function fill(field) {
  if (field instanceof HTMLSelectElement) {
    field.value ||=
      [...field.options].find((option) => option.value && !option.disabled)
        ?.value ?? "";
  } else if (
    field instanceof HTMLInputElement &&
    ["checkbox", "radio"].includes(field.type)
  ) {
    return field.checked || field.click();
  } else if (field instanceof HTMLInputElement && field.type === "file") {
    const chosen = new DataTransfer();
    chosen.items.add(
      new File(["Sample\n"], "sample.txt", { type: "text/plain" }),
    );
    field.files = chosen.files;
  } else if (
    !field.value &&
    !field.readOnly &&
    !["hidden", "submit", "button", "reset"].includes(field.type)
  ) {
    // React replaces the element's own setter, and would take this for no change.
    Reflect.set(Object.getPrototypeOf(field), "value", sampleFor(field), field);
  }
  return ["input", "change"].map((name) =>
    field.dispatchEvent(new Event(name, { bubbles: true })),
  );
}

function links() {
  return anchors().map(addressOf);
}

/** The page's text without its own address, if that text may say that there is no such page. */
function absence() {
  const text = document.body?.innerText ?? "";
  const path = /^#[/!]/.test(location.hash)
    ? location.hash.replace(/^#!?/, "")
    : location.pathname;
  return /\b404\b|not (be )?found|n(o|['’])t exist|no such page/i.test(text)
    ? text.replaceAll(path, "/")
    : "";
}

function showsAnything() {
  const isSeen = (/** @type {Element} */ element) =>
    (element.shadowRoot ||
      element.matches("img, svg, canvas, video, iframe, embed, object, input") ||
      element.localName.includes("-")) &&
    element.getBoundingClientRect().height > 0;
  return (
    document.body.innerText.trim() !== "" ||
    [...document.body.querySelectorAll("*")].some(isSeen)
  );
}

/** Why the page is of no use, though no error has reached the browser. Frameworks catch those of their components. */
async function failure() {
  if (!document.body || document.scripts.length === 0) {
    return "";
  }
  for (let waited = 0; !showsAnything(); waited += 100) {
    if (waited >= 5000) {
      return "the page is still empty after 5 s";
    }
    await new Promise((resume) => setTimeout(resume, 100));
  }
  const crash = /^Unexpected Application Error!\s+(.*)/m.exec(
    document.body.innerText,
  );
  return crash ? `the router shows its error page: ${crash[1]}` : "";
}

/** A name for each form, which is the same wherever that form is repeated. */
function forms() {
  return [...document.forms].map((form) => {
    const action = new URL(form.getAttribute("action") ?? "", location.href);
    const names = fieldsOf(form).map(
      (field) => field.name || field.id || field.type,
    );
    return action.origin === location.origin
      ? `${action.pathname} (${names.join(", ")})`
      : "";
  });
}

/** @param {string} address */
function click(address) {
  const anchor = anchors().find((found) => addressOf(found) === address);
  anchor?.removeAttribute("target");
  anchor?.click();
}

/** @param {string} name */
async function submit(name) {
  const form = document.forms[forms().indexOf(name)];
  if (form) {
    fieldsOf(form).forEach(fill);
    // A framework may enable its button only once it has drawn the new values.
    await new Promise((resume) => setTimeout(resume, 50));
    form.noValidate = true;
    form.removeAttribute("target");
    const button = form.querySelector(
      "[type=submit]:enabled, button:not([type]):enabled",
    );
    HTMLFormElement.prototype.requestSubmit.call(
      form,
      button instanceof HTMLElement ? button : null,
    );
  }
}
