import js from "@eslint/js";

const node = { Buffer: "readonly", __dirname: "readonly", process: "readonly", setTimeout: "readonly" };

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { sourceType: "commonjs", globals: node } },
];
