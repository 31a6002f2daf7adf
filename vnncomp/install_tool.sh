#!/usr/bin/env bash
# VNN-COMP: install_tool.sh v1. Builds Cinch on a fresh Ubuntu machine.
set -euo pipefail
[ "${1-}" = v1 ] || { echo "usage: $0 v1" >&2; exit 2; }
cd "$(dirname "$0")/.."

if ! { command -v make && command -v curl && command -v bzip2; } >/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update
  $as_root apt-get install -y make curl bzip2 ca-certificates
fi
if ! { command -v micromamba || command -v mamba || command -v conda; } >/dev/null; then
  mkdir -p build/micromamba
  curl -fsSL https://micro.mamba.pm/api/micromamba/linux-64/latest |
    tar -xj -C build/micromamba bin/micromamba
  PATH=$PWD/build/micromamba/bin:$PATH
fi
make
build/bin/cinch --version
