# shellcheck shell=bash disable=SC2034,SC2154
# DPDK's own programs, unmodified. $left and $right name cards on two fabrics.

checks=(testpmd l2fwd skeleton shared_fabric)

readonly count=1000 examples=/usr/share/dpdk/examples

# Builds the examples from Debian's sources, as their makefiles would.
prepare() {
  local flags
  read -ra flags < <(pkg-config --cflags --libs libdpdk)
  cc -O1 -DALLOW_EXPERIMENTAL_API "$examples/l2fwd/main.c" -o "$1/l2fwd" "${flags[@]}" &&
    cc -O1 -DALLOW_EXPERIMENTAL_API "$examples/skeleton/basicfwd.c" -o "$1/skeleton" "${flags[@]}"
}

# start_on_models PROGRAM LCORES DEVICE DEVICE ARGUMENT...
start_on_models() {
  local cpus
  cpus=$(awk '/^Cpus_allowed_list/ {print $2}' /proc/self/status)
  start_program "$1" --lcores "($2)@($cpus)" --no-huge -m 256 --no-shconf \
    --vdev "net_barehca0,device=$3" --vdev "net_barehca1,device=$4" -- "${@:5}"
}

check_testpmd() {
  start_on_models dpdk-testpmd 0,1 "$left" "$right" --total-num-mbufs 4096 --stats-period 1000
  expect_forwarding "$count" "$left" "$right"
  stop_program 0
  expect_testpmd_total $((2 * count))
}

check_l2fwd() {
  start_on_models "$stage/l2fwd" 0 "$left" "$right" -p 3 -q 2 -T 0
  expect_forwarding "$count" "$left" "$right"
  stop_program 0
}

check_skeleton() {
  start_on_models "$stage/skeleton" 0 "$left" "$right"
  expect_forwarding "$count" "$left" "$right"
  stop_program $((128 + 15)) # it has no handler
}

has_links() {
  tell 'show port summary all'
  has_said '^0 .* up ' && has_said '^1 .* up '
}

has_received() {
  tell 'show port xstats all'
  [[ $(grep '^rx_good_bytes' "$said" | tail -n 2 | xargs) == "rx_good_bytes: 6400 rx_good_bytes: 6400" ]]
}

# Each port sends one burst, in chains, and the other gets it.
check_shared_fabric() {
  start_on_models dpdk-testpmd 0,1 "model:$profile" "model:$profile" --total-num-mbufs 4096 --interactive \
    --forward-mode rxonly --txpkts 64,100,36 --tx-offloads 0x8000
  wait_until has_said 'testpmd> '
  wait_until has_links
  tell 'start tx_first'
  wait_until has_received
  tell stop
  wait_until has_said 'Accumulated'
  tell quit
  wait "$program"
  expect_equal "$(grep -Ec 'RX-packets: 32 +RX-dropped: 0 ' "$said")" 2
}
