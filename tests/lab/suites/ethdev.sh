# shellcheck shell=bash disable=SC2034,SC2154
# Stock dpdk-testpmd on the poll-mode driver, over VFIO and hugepages. The first two cards need two ports each.

lab_options=(--card "$profile:vfio" --card "$profile:vfio" --card "$profile:vfio" --card "$peer_profile:kernel")
checks=(forward ping bridge)

# shellcheck source=tests/ethdev/forwarders.sh
source "$here/../ethdev/forwarders.sh"

readonly linux_ip=192.0.2.1 dpdk_ip=192.0.2.2

start_testpmd() {
  stage=$(mktemp -d -p /run)
  stage_plugin "$LAB_BUILD" "$stage"
  LD_LIBRARY_PATH=$stage start_program dpdk-testpmd -l 0-1 --in-memory "$@" --total-num-mbufs 4096
}

free_hugepages() { cat /sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages; }

check_forward() {
  local far_ends=$LAB_BUILD/tests/ethdev/ethdev-far-ends at_first
  at_first=$(free_hugepages)
  start_testpmd --vdev "net_barehca0,device=$LAB_CARD0" --vdev "net_barehca1,device=${LAB_CARD0#0000:},port=2" \
    -- --stats-period 1000
  wait_until has_said 'packet forwarding'
  (($(free_hugepages) < at_first))
  expect_forwarding 200 "$LAB_CARD1"
  stop_program 0
  expect_testpmd_total 400
  expect_equal "$(free_hugepages)" "$at_first"
}

# Linux's IPoIB interface becomes ib, in a network namespace of that name.
set_up_linux() {
  local interface
  start_opensm "$LAB_CARD3"
  [[ ! -e /run/netns/ib ]] || return 0
  modprobe ib_ipoib
  for interface in "$pci/$LAB_CARD3"/net/*; do
    [[ $(<"$interface/dev_port") != 0 ]] || break
  done
  ip netns add ib
  ip link set "${interface##*/}" netns ib name ib up
  ip -netns ib address add "$linux_ip/24" dev ib
  ip -netns ib address add 2001:db8::1/64 dev ib nodad
}

# Takes ping's arguments. It fails on an answer whose data is wrong.
is_answered() {
  local output
  output=$(ip netns exec ib ping -W 5 -c 1 "$@") && [[ $output != *wrong* && $output != *DUP* ]]
}

check_ping() {
  local size
  set_up_linux
  start_testpmd --vdev "net_barehca0,device=$LAB_CARD2" -- --stats-period 1000 --forward-mode icmpecho \
    --max-pkt-len 2058
  wait_until is_answered "$dpdk_ip"
  for size in 0 1472 2016; do is_answered -W "$patience" -M "do" -s "$size" "$dpdk_ip"; done
  stop_program 0
  expect_testpmd_total 5
}

# The large answers went straight to Linux's queue pair, with no GRH.
capture_ping() {
  expect_equal "$(captured "icmp.type == 0 && ip.len == 2044 && !infiniband.grh" ip.src | sort -u)" "$dpdk_ip"
}

has_tap() { ip link show tap >/dev/null 2>&1 && has_said 'testpmd> '; }

is_listening() { [[ -n $(ss --no-header --listening --tcp) ]]; }

# With testpmd between the port and a tap, Linux's Ethernet stack talks to its IPoIB one. That judges ARP and
# neighbour discovery in both directions, and multicast.
check_bridge() {
  local mac server
  set_up_linux
  modprobe tun
  start_testpmd --vdev "net_barehca0,device=$LAB_CARD2" --vdev net_tap0,iface=tap -- --interactive --auto-start
  wait_until has_tap
  mac=$(sed -n 's/^Port 0: \(02:.*\)/\1/p' "$said")
  tell 'mcast_addr add 0 33:33:ff:00:00:02'
  ip link set tap address "$mac" up
  ip address add "$dpdk_ip/24" dev tap
  ip address add 2001:db8::2/64 dev tap nodad
  ip -netns ib neighbour flush all

  wait_until is_answered 2001:db8::2
  ip -netns ib neighbour flush all
  ip neighbour flush all
  wait_until ping -W 5 -c 1 2001:db8::1
  wait_until ping -W 5 -c 1 "$linux_ip"

  head -c 200000 /dev/urandom >"$TMPDIR/sent"
  limited busybox nc -l -p 5000 -e cat "$TMPDIR/sent" &
  server=$!
  wait_until is_listening
  limited ip netns exec ib bash -c "cmp - $TMPDIR/sent </dev/tcp/$dpdk_ip/5000"
  wait "$server"
  tell quit
  wait "$program"
}
