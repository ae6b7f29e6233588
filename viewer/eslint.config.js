import js from '@eslint/js';
import ts from 'typescript-eslint';

/** Imports point one way: ui, then draw, then model. */
const forbid = (folder, ...others) => ({
  files: [`src/${folder}/**`],
  rules: { 'no-restricted-imports': ['error', { patterns: others.map((other) => `**/${other}/*`) }] },
});

export default [
  { ignores: ['dist', 'eslint.config.js'] },
  js.configs.recommended,
  ...ts.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  forbid('model', 'draw', 'ui'),
  forbid('draw', 'ui'),
];
