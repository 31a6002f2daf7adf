#!/bin/sh
# Runs a command, or else every test that can take a device:  on_device.sh FOLDER DEVICE [COMMAND...]
#
# FOLDER holds bin/ and lib/. DEVICE is cuda[:N], or emulated for the same kernels on the host.
set -eu
folder=$1
export CINCH_TEST_DEVICE="$2"
shift 2

if [ "$CINCH_TEST_DEVICE" = emulated ]; then
  # A module under AddressSanitizer needs its runtime loaded first. TBB's threads outlive main.
  runtime=$(ldd "$folder/lib/libcinch_emulated.so" | sed -n 's/.*libasan.* => \(.*\) (.*/\1/p')
  # LD_PRELOAD cannot hold a path with a space in it.
  export LD_LIBRARY_PATH="${runtime%/*}" LD_PRELOAD="${runtime##*/}" ASAN_OPTIONS=detect_leaks=0
fi

[ $# = 0 ] || exec "$@"
"$folder/bin/test_backend" --gtest_brief=1
"$folder/bin/test_bound" --gtest_brief=1 --gtest_filter='Dual.FactsHold*'
"$folder/bin/test_search" --gtest_brief=1 --gtest_filter='Solver.*'
