#!/bin/bash
# shellcheck source=tests/examples/harness.sh
source "$(dirname "$0")/harness.sh"

# The EAL wants a folder of its own, and the user's cores need not be the first ones.
export XDG_RUNTIME_DIR=$home
cores=$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
eal="--no-huge -m 256 --no-pci --no-shconf --no-telemetry"

# checked WORKER:PEER...
checked() {
  local pair
  ((status == 0 && $(grep -c '^worker' "$out") == $#)) && ! said "broke a rule" || return
  for pair; do printed "^worker ${pair%:*} checked 10000 messages from worker ${pair#*:}$" || return; done
}

on_fabric sinai "$(example_of lcore-pairs | sed "s/-l 0-1/--lcores '(0-1)@($cores)'/")"
check "the example in --help" checked 0:1 1:0
check_manual lcore-pairs 'One queue pair for each lcore'

for profile in sinai tavor; do
  on_fabric $profile "lcore-pairs --lcores '(0,2,5)@($cores)' $eal"
  check "$profile: of three lcores, the odd one talks to itself" checked 0:1 1:0 2:2
done

on_fabric sinai "lcore-pairs --lcores '0@($cores)' $eal -- model:nonesuch"
check "an unknown device is named" complained nonesuch
