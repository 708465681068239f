#!/usr/bin/env bash
# Every linter over every source file. Run through ./run lint, which configures build/ first.
set -euo pipefail

tracked() {
    git ls-files --cached --others --exclude-standard -- "$@"
}

echo "lint: clang-format, shellcheck, ruff, mypy"
tracked '*.c' '*.cpp' '*.h' | xargs clang-format --dry-run --Werror
tracked run .ci/run '*.sh' | xargs shellcheck
ruff check --quiet
ruff format --check --quiet
tracked '*.py' ':!:*/test_*.py' ':!:*/conftest.py' ':!:test/support' | xargs -r mypy

echo "lint: layers"
python cmake/scripts/check_layers.py

echo "lint: eslint, css-tree, tidy"
# Where Debian keeps Node's modules, which only its own Node searches unasked.
export NODE_PATH=/usr/share/nodejs${NODE_PATH:+:$NODE_PATH}
eslint --format unix tools/viewer/page
eslint --format unix --config tools/viewer/page/.eslintrc.json --env node cmake/scripts/lint_css.js
tracked '*.css' | xargs node cmake/scripts/lint_css.js
tracked '*.html' | xargs tidy -quiet -errors

echo "lint: clang-tidy"
# Sources include headers that the generators write.
cmake --build --preset default --target generated_headers >/dev/null
PATH=$PWD/.venv/llvm22/bin:$PATH python cmake/scripts/tidy.py build
