#!/bin/bash
# Installs the Debian packages that are missing from the named groups: build, test, lint, sanitize.
set -euo pipefail

declare -A groups=(
  [build]="clang-22 llvm-22-dev binutils cmake ninja-build pkg-config libsystemc-dev libfmt-dev libyaml-cpp-dev
           libcli11-dev nlohmann-json3-dev libxxhash-dev
           libeigen3-dev libonnx-dev libprotobuf-dev protobuf-compiler libcsv-dev libnlopt-dev libjs-chart.js"
  [test]="g++ make libgtest-dev libgmock-dev libonnx-testdata libopenblas-serial-dev chromium gdb dpkg-dev file
          python3-pytest python3-numpy python3-pandas python3-onnx python3-yaml python3-distributed python3-pip python3-setuptools python3-wheel"
  [lint]="git clang-format-22 clang-tidy-22 flake8 mypy"
  [sanitize]="libclang-rt-22-dev"
)

if ! command -v dpkg-query >/dev/null; then
  echo "note: this is not Debian, so nothing is installed; scripts/packages.sh lists what is needed" >&2
  exit 0
fi

missing=()
for group in "$@"; do
  for package in ${groups[$group]}; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
done
((${#missing[@]})) || exit 0

echo "installing ${missing[*]}" >&2
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq >&2
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
