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
# Sources that are built as one unit have no command of their own, and borrow a neighbour's.
git ls-files -z '*.cpp' ':!examples/scale_rows' | xargs -0 -n 1 -P "$(nproc)" clang-tidy-22 -p build --quiet \
  --extra-arg=-I"$PWD/ascendc" --extra-arg=-isystem"$PWD/toolkit/include" --extra-arg=-isystem/usr/lib/llvm-22/include \
  --extra-arg=-fexceptions
# An operator's sources get these from npusim's compiler.
lint_operator() { clang-tidy-22 --quiet --header-filter=examples/ "$1" -- -std=c++20 -I. -isystem toolkit/include "${@:2}"; }
lint_operator examples/scale_rows/op_host/scale_rows.cpp
lint_operator examples/scale_rows/op_kernel/scale_rows.cpp -D__NPU_ARCH__=2201 -D__DAV_VEC__ -DDTYPE_X=float -DTILING_KEY_VAR=1 \
  -Doptiling=AscendC -DNpusimTiling=ScaleRowsTiling -include ascendc/user_source.h \
  -include examples/scale_rows/op_host/scale_rows_tiling.h
