#!/bin/bash
# Installs what is missing, builds everything, and runs the tests. Arguments go to ctest, such as `-R sim_`.
set -euo pipefail
scripts=$(dirname "${BASH_SOURCE[0]}")

"$scripts/packages.sh" build test
"$scripts/build.sh" all -DNPUSIM_BUILD_TESTS=ON ${CI:+-DNPUSIM_WARNINGS_AS_ERRORS=ON}
exec ctest --test-dir "$scripts/../build" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
