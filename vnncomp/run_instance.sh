#!/usr/bin/env bash
# VNN-COMP: run_instance.sh v1 CATEGORY ONNX VNNLIB RESULT_FILE TIMEOUT. The category is not used.
set -euo pipefail
[ $# -eq 6 ] && [ "$1" = v1 ] ||
  { echo "usage: $0 v1 CATEGORY ONNX VNNLIB RESULT_FILE TIMEOUT" >&2; exit 2; }
onnx=$3 vnnlib=$4 result=$5

# A late answer scores nothing, and a time limit holds to within half a second.
seconds=$(LC_ALL=C awk -v limit="$6" 'BEGIN { print (limit > 2 ? limit - 1 : limit / 2) }')

files=("$onnx" "$vnnlib")
if [[ $onnx == \[* ]]; then
  # Several networks come as [('name', 'path'), ...]. That list has those declared equal-to
  # another too, which take no model.
  equal=$(gzip -cdf -- "$vnnlib" | sed 's/;.*//' | tr -s '[:space:]' ' ' |
    grep -oE 'declare-network [[:alnum:]_]+ ?\( ?equal-to' || true)
  pair="['\"]([^'\"]+)['\"] *, *['\"]([^'\"]+)['\"] *\)(.*)"
  files=("$vnnlib")
  while [[ $onnx =~ $pair ]]; do
    name=${BASH_REMATCH[1]} path=${BASH_REMATCH[2]} onnx=${BASH_REMATCH[3]}
    # A list may leave its paths relative to the benchmark's folder.
    [[ -e $path || $path == /* ]] || path=$(dirname "$vnnlib")/../$path
    [[ $equal == *" $name"[\ \(]* ]] || files+=(--network "$name=$path")
  done
fi
exec "${CINCH:-$(dirname "$0")/../build/bin/cinch}" verify "${files[@]}" \
  --result "$result" --timeout "$seconds" >/dev/null
