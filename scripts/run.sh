#!/bin/bash
# Installs what is missing, builds build/npusim, and runs it with the arguments given.
set -euo pipefail
scripts=$(dirname "${BASH_SOURCE[0]}")

"$scripts/packages.sh" build </dev/null
"$scripts/build.sh" npusim </dev/null
exec "$scripts/../build/npusim" "$@"
