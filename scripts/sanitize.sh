#!/bin/bash
# Runs the tests under AddressSanitizer and UBSan, in a build of its own. Arguments go to ctest.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

"$root/scripts/packages.sh" build test sanitize
cmake -S "$root" -B "$root/build-sanitize" -G Ninja -DNPUSIM_BUILD_TESTS=ON -DNPUSIM_SANITIZE=ON
cmake --build "$root/build-sanitize" --parallel "$(nproc)"
# A kernel that faults has its stack abandoned, with whatever that owned.
export ASAN_OPTIONS=detect_leaks=0
# The shipped traces would take too long.
exec ctest --test-dir "$root/build-sanitize" --parallel "$(nproc)" --output-on-failure -E shipped_traces "$@"
