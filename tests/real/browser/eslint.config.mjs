import css from "@eslint/css";
import js from "@eslint/js";

export default [
  // TypeScript finds undefined names.
  { files: ["**/*.{js,mjs}"], rules: { ...js.configs.recommended.rules, "no-undef": "off", eqeqeq: "error" } },
  {
    // The page's scripts share one scope.
    files: ["src/**/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-unused-vars": ["error", { vars: "local" }] },
  },
  {
    files: ["**/*.css"],
    language: "css/css",
    plugins: { css },
    rules: { ...css.configs.recommended.rules, "css/use-baseline": ["error", { available: "newly" }] },
  },
];
