# shellcheck shell=bash disable=SC2034,SC2154
# The kernel's real vfio-pci and IOMMU judge the driver.

lab_options=(--root-ports --card "$profile:vfio" --card "$peer_profile:vfio")
checks=(write read send two_processes reopen own_pages pinned_memory register_reset bus_reset)

readonly tracing=/sys/kernel/tracing

# Takes a condition, in jq's language, on the report of a verified benchmark, and then the benchmark's options.
expect_benchmark() {
  local report
  report=$(limited barehca bench "${@:2}" -d "$LAB_CARD0" --iters 2 --verify --json)
  jq --exit-status ".model and .errors == 0 and .verified_bytes > 0 and ($1)" <<<"$report" || fail "$report"
}

expect_sweep_on_eal() {
  expect_benchmark '.memory == "EAL hugepages" and [.results[].size] == [range(24) | exp2]
    and .verified_bytes >= ([.results[] | .size * .iterations] | add)' "$1" --peer "$LAB_CARD1" --sweep
}

check_write() { expect_sweep_on_eal write; }
check_read() { expect_sweep_on_eal read; }
check_send() { expect_sweep_on_eal send; }

is_serving() { [[ -n $(ss --no-header --listening --tcp) ]] || has_ended "$1"; }

check_two_processes() {
  local server
  limited barehca bench -d "$LAB_CARD1" --listen 127.0.0.1 &
  server=$!
  wait_until is_serving "$server"
  expect_benchmark '.results[0].size == 5001' send --connect 127.0.0.1 --size 5001
  wait "$server"
}

check_reopen() { expect_tests_pass tests/lab/lab-vfio-test '*.OpensAgain*'; }
check_own_pages() { expect_tests_pass tests/lab/lab-vfio-test '*.RunsOnItsOwn*'; }
check_pinned_memory() { expect_tests_pass tests/lab/lab-vfio-test '*.PinsLittle*'; }

bus_resets() { awk '{print $2}' "$tracing/kprobe_profile"; }

# Opens the card with that reset method, and leaves in `resets` how often the kernel reset a bus for it.
open_with_reset_method() {
  local before
  if ! mountpoint --quiet "$tracing"; then
    mount -t tracefs none "$tracing"
    echo 'p:bus_reset pci_bridge_secondary_bus_reset' >"$tracing/kprobe_events"
    echo 1 >"$tracing/events/kprobes/bus_reset/enable"
  fi
  echo "$1" >"$pci/$LAB_CARD0/reset_method"
  before=$(bus_resets)
  expect_benchmark '.memory == "hugepages"' write --peer "$LAB_CARD1" --no-eal
  resets=$(($(bus_resets) - before))
}

check_register_reset() {
  open_with_reset_method default
  expect_equal "$resets" 0
}

# VFIO resets the card on opening and on closing; the third is the driver's.
check_bus_reset() {
  open_with_reset_method bus
  expect_equal "$resets" 3
}
