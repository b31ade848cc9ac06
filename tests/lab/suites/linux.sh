# shellcheck shell=bash disable=SC2034,SC2154
# Linux's own driver, libibverbs and stock programs judge the model.

lab_options=(--card "$profile:kernel" --card "$peer_profile:kernel")
checks=(load opensm diagnostics pingpong_polling pingpong_events perftest counters drain_and_migration
  ipoib intx unload)

readonly tcp_port=18515 # where the pingpong and perftest servers listen
readonly round_trips=10

is_listening() { [[ -n $(ss --no-header --listening --tcp "sport = $tcp_port") ]]; }
is_ready() { is_listening || has_ended "$1"; }

# Runs a program as a server on one card and as its client on the other. Leaves the client's text in `output`.
run_pair() {
  local server
  limited "$@" -d "$(device_of "$LAB_CARD0")" >"$TMPDIR/server" 2>&1 &
  server=$!
  wait_until is_ready "$server"
  if ! output=$(limited "$@" -d "$(device_of "$LAB_CARD1")" 127.0.0.1 2>&1) || ! wait "$server"; then
    pkill --parent "$server"
    fail "$* failed: $output"$'\n'"Its server said: $(<"$TMPDIR/server")"
  fi
}

# A data check that fails does not change these programs' status.
pingpong() {
  run_pair "$@" --chk --iters "$round_trips"
  expect_match "$output" "$round_trips iters in"
  expect_no_match "$output $(<"$TMPDIR/server")" "invalid data"
}

pingpong_on_every_transport() {
  pingpong ibv_rc_pingpong --size 9000 "$@"
  pingpong ibv_uc_pingpong --size 9000 "$@"
  pingpong ibv_ud_pingpong --size 1024 "$@"
  pingpong ibv_srq_pingpong --size 9000 --num-qp 3 "$@"
}

# Prints how many interrupts of a kind, as /proc/interrupts names it, the card has raised.
interrupts() {
  awk -v kind="$2" -v lines=" $(<"$pci/$1/irq") $(find "$pci/$1/" -path '*/msi_irqs/*' -printf '%f ')" \
    '$0 ~ kind && index(lines, " " ($1 + 0) " ") {sum += $2 + $3} END {print sum + 0}' /proc/interrupts
}

# Runs a command, during which both cards must raise that kind of interrupt.
expect_interrupts() {
  local kind=$1 first second
  first=$(interrupts "$LAB_CARD0" "$kind") second=$(interrupts "$LAB_CARD1" "$kind")
  "${@:2}"
  (($(interrupts "$LAB_CARD0" "$kind") > first && $(interrupts "$LAB_CARD1" "$kind") > second)) ||
    fail "no $kind interrupt: $(</proc/interrupts)"
}

# Prints the names of the modules that it removed, the upper ones first.
unload_drivers() {
  local module holder
  stop_opensm
  for module in $(for card in "$LAB_CARD0" "$LAB_CARD1"; do module_of "$card"; done | sort -u); do
    for holder in $(find "/sys/module/$module/holders" -mindepth 1 -printf '%f ') "$module"; do
      limited rmmod "$holder"
    done
    echo "$module"
  done
}

check_load() {
  local card
  for card in "$LAB_CARD0" "$LAB_CARD1"; do
    expect_match "$(ibv_devinfo --verbose --ib-dev "$(device_of "$card")")" "vendor_id:\s+0x02c9.*PORT_(INIT|DOWN)"
  done
  expect_clean_kernel_log
}

check_opensm() {
  bring_up_ports
  [[ $(port_attribute "$LAB_CARD0" lid) != $(port_attribute "$LAB_CARD1" lid) ]]
  expect_equal "$(port_attribute "$LAB_CARD1" sm_lid)" "$(port_attribute "$LAB_CARD0" lid)"
}

check_diagnostics() {
  local from far_guid
  bring_up_ports
  from=(-C "$(device_of "$LAB_CARD0")" -P 1 --timeout 20000)
  far_guid=$(cat "$pci/$LAB_CARD1"/infiniband/*/node_guid)
  far_guid=${far_guid//:/}
  expect_match "$(ibnetdiscover "${from[@]}")" "\"H-$far_guid\""
  expect_match "$(smpquery "${from[@]}" --Direct nodeinfo 0,1)" "Guid:\.+0x$far_guid"
  expect_match "$(smpquery "${from[@]}" portinfo "$(port_attribute "$LAB_CARD1" lid)")" "LinkState:\.+Active"
}

check_pingpong_polling() {
  bring_up_ports
  pingpong_on_every_transport --sl 1
}

capture_pingpong_polling() {
  local malformed opcodes
  malformed=$(captured _ws.malformed frame.number)
  expect_equal "$malformed" ""
  # Only these pingpongs use that service level: RC's three sends and its ACK, UC's three, and UD's one.
  opcodes=$(captured "infiniband.lrh.sl == 1" infiniband.bth.opcode | sort -nu | xargs)
  expect_equal "$opcodes" "0 1 2 17 32 33 34 100"
}

check_pingpong_events() {
  bring_up_ports
  expect_interrupts PCI-MSI pingpong_on_every_transport --events
}

# These programs never look at the data; the pingpongs and the mixed pair do.
check_perftest() {
  local operation iterations=50
  bring_up_ports
  for operation in write read send; do
    run_pair "ib_${operation}_bw" --CPU-freq --size 4096 --iters "$iterations"
    expect_match "$output" " 4096 +$iterations "
  done
  run_pair ib_atomic_bw --CPU-freq --iters "$iterations"
  expect_match "$output" " 8 +$iterations "
}

# Prints a counter of the second card, as the first reads it over the cable.
far_counter() {
  perfquery -C "$(device_of "$LAB_CARD0")" -P 1 --timeout 20000 "$(port_attribute "$LAB_CARD1" lid)" 1 |
    sed -n "s/^$1:\.*//p"
}

check_counters() {
  local size=8192 mtu=1024 packets words
  bring_up_ports
  packets=$(far_counter PortRcvPkts) words=$(far_counter PortXmitData)
  pingpong ibv_rc_pingpong --size "$size" --mtu "$mtu" --events
  (($(far_counter PortRcvPkts) - packets >= round_trips * size / mtu))
  (($(far_counter PortXmitData) - words >= round_trips * size / 4))
  expect_equal "$(far_counter PortRcvErrors)" 0
}

check_drain_and_migration() {
  bring_up_ports
  expect_tests_pass tests/lab/lab-linux-qp-test '*'
}

# Moves the interface of the card's first port into a new network namespace, whose name it takes.
isolate_interface() {
  local card=$1 namespace=$2 address=$3 interface
  for interface in "$pci/$card"/net/*; do
    [[ $(<"$interface/dev_port") != 0 ]] || break
  done
  ip netns add "$namespace"
  ip link set "${interface##*/}" netns "$namespace" name "$namespace" up
  ip -netns "$namespace" address add "$address/24" dev "$namespace"
}

answers_ping() { ip netns exec "$1" ping -c 1 -W 5 -s 1000 "$2"; }

check_ipoib() {
  bring_up_ports
  modprobe ib_ipoib
  isolate_interface "$LAB_CARD0" first 192.0.2.1
  isolate_interface "$LAB_CARD1" second 192.0.2.2
  wait_until answers_ping first 192.0.2.2
  wait_until answers_ping second 192.0.2.1
  limited rmmod ib_ipoib
}

capture_ipoib() {
  local echoes
  echoes=$(captured "infiniband.deth && icmp" ip.src icmp.type | sort -u | xargs)
  expect_equal "$echoes" "192.0.2.1 0 192.0.2.1 8 192.0.2.2 0 192.0.2.2 8"
}

has_verbs() { [[ -d $pci/$1/infiniband_verbs ]]; }

check_intx() {
  local module modules
  modules=$(unload_drivers)
  for module in $modules; do limited modprobe "$module" msi_x=0; done
  wait_until has_verbs "$LAB_CARD0"
  wait_until has_verbs "$LAB_CARD1"
  bring_up_ports
  expect_interrupts IO-APIC pingpong ibv_rc_pingpong --events
}

check_unload() {
  unload_drivers
  [[ ! -e $pci/$LAB_CARD0/driver && ! -e $pci/$LAB_CARD1/driver ]]
  expect_clean_kernel_log
}
