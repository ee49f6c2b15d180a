import js from "@eslint/js";

// TypeScript finds undefined names.
export default [{ rules: { ...js.configs.recommended.rules, "no-undef": "off", eqeqeq: "error" } }];
