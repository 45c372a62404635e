// Copied beside the linter's packages by .ci/lint, so that these imports resolve.
import js from "@eslint/js";
import globals from "globals";

export default [js.configs.recommended, { languageOptions: { globals: globals.node } }];
