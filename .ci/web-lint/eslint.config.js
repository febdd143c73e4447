import recommended from "@eslint/js";

export default [recommended.configs.recommended, {
    rules: {
        // The type checker knows the browser's names, and finds those that do not exist.
        "no-undef": "off",
        "curly": "error",
        "eqeqeq": "error",
        "max-lines-per-function": ["error", 70],
        "no-shadow": "error",
        "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
            property,
            message: "Build elements with h(), so that text stays text.",
        }))],
        "prefer-const": "error",
    },
}];
