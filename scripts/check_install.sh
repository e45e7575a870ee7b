#!/bin/bash
# Installs a finished build (default build/) into a scratch folder, moves it, and uses it as an outside user would.
# Then does the same with the .deb. It does not build the project.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath "${1:-$root/build}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# An empty cache, so that the case is really compiled.
export XDG_CACHE_HOME=$scratch/cache
unset NPUSIM

step() {
  echo "install check: $1"
  shift
  "$@" >log 2>&1 || { cat log >&2 && exit 1; }
}

names_no_other_tree() {
  ! grep -rIlF -e "$root/" -e "$build" -e "$scratch/first" "$prefix"
}

run_built_in_kernel() {
  "$prefix/bin/npusim" --config "$prefix/share/npusim/configs/ascend910b4.yaml" --kernel fa --report fa.html
}

compile_case() {
  "$prefix/bin/npusim" run --case "$prefix/share/npusim/examples/matmul_tanh.yaml" --check
}

build_program() {
  cmake -S "$prefix/share/npusim/examples/program" -B program -DCMAKE_PREFIX_PATH="$prefix" && cmake --build program &&
    program/norm && "$prefix/bin/npusim" exec --check program/norm
}

link_own_kernel() {
  cmake -S "$prefix/share/npusim/examples/own_kernel" -B own -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_PREFIX_PATH="$prefix" &&
    cmake --build own && own/my_npusim --kernel square --params n=100001 --check &&
    own/my_npusim tune --kernel square --budget 3 && own/my_npusim --kernel fa
}

import_python_package() {
  PATH=$prefix/bin:$PATH PYTHONPATH=$prefix/lib/python3/dist-packages /usr/bin/python3 -B -c \
    'import npusim; print(npusim.run("fa"))'
}

unpack_deb() {
  cpack --config "$build/CPackConfig.cmake" -B deb && dpkg-deb --extract deb/npusim_*.deb unpacked &&
    dpkg-deb --field deb/npusim_*.deb Depends | grep libsystemc &&
    diff <(cd "$prefix" && find . -type f | sort) <(cd unpacked/usr && find . -type f | sort)
}

step "cmake --install" cmake --install "$build" --prefix first
prefix="$scratch/moved tree"
mv first "$prefix"
step "no text in the tree names the checkout or the first prefix" names_no_other_tree
step "a built-in kernel" run_built_in_kernel
step "a case file" compile_case
step "an Ascend C project" build_program
step "an outside project with a kernel of its own" link_own_kernel
step "the Python package" import_python_package
step "the .deb holds the same files" unpack_deb
prefix=$scratch/unpacked/usr
step "the .deb's program" run_built_in_kernel
