#!/bin/sh
# Tests a device, and times it on any instances given:  run.sh [DEVICE [MODEL PROPERTY]...]
#
# DEVICE is cuda[:N], the default, or emulated for the same kernels on the host.
set -eu
PATH=${PATH:-/usr/bin:/bin}:/usr/local/cuda/bin
here=$(cd "$(dirname "$0")" && pwd)
device=${1:-cuda}
[ $# = 0 ] || shift
on_device() { "$here/on_device.sh" "$here" "$device" "$@"; }

echo "== Tests"
on_device
if [ "$device" != emulated ] && command -v compute-sanitizer >/dev/null; then
  for tool in memcheck racecheck synccheck; do
    echo "== compute-sanitizer --tool $tool"
    on_device compute-sanitizer --tool $tool --error-exitcode 1 "$here/bin/test_backend"
  done
fi

echo "== Small queries with known answers"
tail -n +2 "$here/cases/expected.csv" | while IFS=, read -r model property expected _; do
  verdict=$(on_device "$here/bin/cinch" verify "$here/cases/$model" "$here/cases/$property" \
    --device "$device" --timeout 20 2>/dev/null | head -n 1)
  case $expected:${verdict:-error} in
    sat:sat | unsat:unsat | error:error | not-unsat:sat | not-unsat:unknown | not-unsat:timed-out) ;;
    *) echo "$property: expected $expected, but got ${verdict:-error}" && exit 1 ;;
  esac
done
echo "All right."

while [ $# -ge 2 ]; do
  echo "== $1 $2"
  on_device "$here/bin/bench_device" "$device" "$1" "$2"
  shift 2
done
