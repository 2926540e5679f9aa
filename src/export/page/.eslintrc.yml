# The build joins these scripts into one; each names what it takes from the others.
root: true
extends: eslint:recommended
env: { browser: true, es2020: true }
parserOptions: { ecmaVersion: 2020 }
rules:
  eqeqeq: error
  indent: [error, 2]
  max-len: [error, 120]
  no-eval: error
  no-restricted-properties: [error, { property: innerHTML }, { property: insertAdjacentHTML }]
  no-shadow: error
  no-var: error
  prefer-const: error
  quotes: [error, single]
  semi: error
