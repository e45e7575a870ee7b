#!/bin/bash
# Builds one target in build/. Further arguments go to CMake. It prints nothing when there is nothing to do, and never
# to standard output.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
target=$1
shift

mkdir -p "$root/build"
# Several runs may start at once.
exec 9>"$root/build/.lock"
flock 9

if [[ ! -f $root/build/compile_commands.json ]] || (($#)); then
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$root/build" --log-level=WARNING "$@" >&2
fi
cmake --build "$root/build" --target "$target" --parallel "$(nproc)" |
  sed -u '/^ninja: no work to do\|Re-checking globbed directories/d' >&2
