// Used from the root of the repository, which the patterns start from.
import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  { linterOptions: { reportUnusedDisableDirectives: "error" }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["**/*.js", "**/*.cjs"], ignores: ["runtime/**"], languageOptions: { sourceType: "commonjs" } },
  { ignores: ["runtime/**"], languageOptions: { globals: globals.node } },
  // QuickJS runs these as scripts, with the language's own globals alone.
  { files: ["runtime/**/*.js"], languageOptions: { sourceType: "script" } },
  ...typescript.configs.strictTypeChecked.map((config) => ({ ...config, files: ["**/*.mts"] })),
  {
    files: ["**/*.mts"],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }] },
  },
];
