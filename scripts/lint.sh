#!/bin/bash
# Checks the format and lint of all code.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/packages.sh build test lint
git ls-files -z '*.h' '*.cpp' | xargs -0 clang-format-22 --dry-run --Werror
git ls-files -z '*.py' | xargs -0 /usr/bin/python3 -m flake8
git ls-files -z '*.py' ':!tests' | xargs -0 /usr/bin/python3 -m mypy --cache-dir build/mypy
# Some sources embed what the build makes.
scripts/build.sh all -DNPUSIM_BUILD_TESTS=ON
git ls-files -z '*.cpp' | xargs -0 -n 1 -P "$(nproc)" clang-tidy-22 -p build --quiet \
  --extra-arg=-I"$PWD/ascendc" --extra-arg=-fexceptions
