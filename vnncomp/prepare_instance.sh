#!/usr/bin/env bash
# VNN-COMP: prepare_instance.sh v1 CATEGORY ONNX VNNLIB. Cinch reads both files as they are, so
# this only checks the installation, which also brings the program into the page cache.
set -euo pipefail
[ $# -eq 4 ] && [ "$1" = v1 ] || { echo "usage: $0 v1 CATEGORY ONNX VNNLIB" >&2; exit 2; }
exec "${CINCH:-$(dirname "$0")/../build/bin/cinch}" --version
