#!/bin/bash
# Checks tools/lab itself, above all that it fails when it should. Prints TAP. Arguments name checks to run.
# shellcheck disable=SC2016,SC2317
set -uo pipefail

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/lab/harness/checks.sh
source "$here/harness/checks.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
checkout="$scratch/a checkout, with 'odd' \$characters"
mkdir -p "$checkout/tests"
cp -r "$here/../../tools" "$checkout"
cp "$here/harness/stray_dma.sh" "$checkout/tests"

# Takes the expected status and the lab's arguments. Leaves what it printed in `out` and `err`.
lab() {
  local status=0
  out=$("$checkout/tools/lab" --build "${LAB_BUILD:-$here/../../build}" "${@:2}" 2>"$scratch/err") || status=$?
  err=$(<"$scratch/err")
  echo "$out$err"
  expect_equal "$status" "$1"
}

refuses() {
  lab 125 "${@:2}"
  expect_match "$(tail -n 1 <<<"$err")" "^lab: .*$1"
}

check_arguments() {
  lab 0 --help
  expect_match "$out" "Example:"
  refuses "no card" -- true
  refuses "no command" --card sinai:vfio
  refuses "put -- before" --card sinai:vfio true
  refuses "needs a value" --card
  refuses "unknown option '--cards'" --cards sinai:vfio -- true
  refuses "PROFILE:vfio or PROFILE:kernel" --card sinai -- true
  refuses "sinia.*sinai" --card sinia:vfio -- true
  refuses "too many" --card=sinai:vfio{,,,,} -- true
  refuses "no rule 'dma'" --card sinai:vfio --allow dma -- true
  refuses "number of seconds" --card sinai:vfio --time-limit 1m -- true
  refuses "from 1G to 8G" --card sinai:vfio --memory 512M -- true
  refuses "neither 39 nor 48" --card sinai:vfio --iommu-bits=40 -- true
  refuses "missing/cables.pcap" --card sinai:vfio --capture "$scratch/missing/cables.pcap" -- true
}

check_command() {
  local words=("two  words" "it's" '"$HOME" *' "" $'line\nbreak')
  lab 7 --card " Sinai:VFIO" --results "$scratch/the results" --allow dma.unmapped -- bash -ec '
    sleep 1000 &
    tests/stray_dma.sh
    touch "$TMPDIR/scratch" discarded
    basename "$(readlink "/sys/bus/pci/devices/$LAB_CARD0/driver")" >"$LAB_RESULTS/driver"
    printf "[%s]" "$PWD" "$@"
    echo a complaint >/dev/stderr
    exit 7' bash "${words[@]}"
  expect_equal "$out" "$(printf "[%s]" "$checkout" "${words[@]}")"
  expect_match "$err" "a complaint"
  expect_match "$err" "allowed: .*dma.unmapped"
  expect_equal "$(<"$scratch/the results/driver")" vfio-pci
  [[ ! -e $checkout/discarded ]]
}

check_dma_fault() {
  lab 125 --card sinai:vfio -- tests/stray_dma.sh
  expect_match "$err" "dma.unmapped.*0x12345000"
}

check_kernel_warning() {
  refuses "kernel complained" --card sinai:vfio -- sh -c 'echo "<4>WARNING: CPU: 0 PID: 1 at a test" >/dev/kmsg'
  expect_match "$err" "at a test"
}

check_time_limit() {
  lab 124 --card sinai:vfio --time-limit 1 -- sleep 1000
  expect_match "$err" "stopped after 1 s"
}

(($# > 0)) || set -- arguments command dma_fault kernel_warning time_limit
for check; do run_check "check_$check" "$check"; done
exit "$failed"
