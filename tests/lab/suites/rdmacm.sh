# shellcheck shell=bash disable=SC2034,SC2154
# Programs for librdmacm, on barehca at one end of the cable and on Linux's stack at the other.

lab_options=(--card "$profile:vfio" --card "$peer_profile:kernel")
checks=(without_opensm rping ucmatose write_bw mckey opensm_restart)
# rdma-core's provider for InfiniHost puts a path's rate into an address vector without turning it into the
# card's code. The model refuses that, so Linux cannot send datagrams along a resolved path there.
[[ $peer_profile != cx* ]] || checks+=(udaddy)

readonly our_ip=192.0.2.1 linux_ip=192.0.2.2 group=239.1.2.3
readonly round_trips=10

# Each use opens our card afresh, so the link goes down and comes up again.
on_barehca() { limited barehca run -d "$LAB_CARD0" --ip "$our_ip/24" -- "$@"; }
on_linux() { limited "$@"; }

start_linux_stack() {
  local interface
  [[ ! -e /sys/module/ib_ipoib ]] || return 0
  modprobe --all ib_ipoib rdma_ucm
  for interface in "$pci/$LAB_CARD1"/net/*; do
    [[ $(<"$interface/dev_port") != 0 ]] || break
  done
  ip address add "$linux_ip/24" dev "${interface##*/}"
  ip link set "${interface##*/}" up
}

start_both() {
  start_linux_stack
  start_opensm "$LAB_CARD1"
}

linux_has_joined() { grep -qsx 1 "$pci/$LAB_CARD1"/net/*/carrier; }

# The drop-in starts its thread once its port is active.
is_up_on_barehca() { grep -qsx barehca-rdmacm /proc/[0-9]*/task/*/comm && linux_has_joined; }
is_up_on_linux() { [[ $(rdma resource show cm_id) == *LISTEN* ]]; }
is_serving() { "is_up_$1" || has_ended "$server"; }

# Takes on_barehca or on_linux, and a command. Leaves its process id in `server`.
serve() {
  "$@" >"$TMPDIR/server" 2>&1 &
  server=$!
  wait_until is_serving "$1"
}

# The process is a shell, whose only child is the time limit around the program.
end_server() {
  local child
  read -r child _ <"/proc/$1/task/$1/children" || true
  [[ -z $child ]] || kill "$child"
  wait "$1" || true
}

# What a client says if the server does not listen yet, or one side has yet to hear of the other's new port.
readonly too_early='ADDR_ERROR|ROUTE_ERROR|REJECTED, error:? 8|UNREACHABLE, error: 1\b|blka 8'

# Runs the client of the last server. Both must succeed. Leaves what they said in `output`.
call() {
  local tries=5
  until output=$("$@" 2>&1); do
    echo "$* failed: $output"$'\n'"Its server said: $(<"$TMPDIR/server")"
    if ((--tries == 0)) || [[ ! $output =~ $too_early ]]; then
      end_server "$server"
      return 1
    fi
  done
  wait "$server" || fail "the server of $* failed: $(<"$TMPDIR/server")"
  output+=$'\n'$(<"$TMPDIR/server")
}

# Runs a function that takes the server's side, the client's, and the server's address.
in_both_directions() {
  "$1" on_barehca on_linux "$our_ip"
  "$1" on_linux on_barehca "$linux_ip"
}

# -V checks the data, and -v prints it.
ping_once() {
  call "$1" rping -c -a "$2" -V -v -C "$round_trips" -S 5000
  expect_match "$output" "ping data: rdma-ping-$((round_trips - 1)):"
  expect_no_match "$output" "mismatch"
}

rping_pair() {
  serve "$1" rping -s -S 5000
  ping_once "$2" "$3"
}

# Linux's IPoIB joins, and its connection manager asks for paths, through the built-in subnet manager.
check_without_opensm() {
  stop_opensm
  start_linux_stack
  in_both_directions rping_pair
}

check_rping() {
  start_both
  in_both_directions rping_pair
}

# A program that fell back on Linux's stack would reach its peer without the cable.
capture_rping() {
  local requests arps
  requests=$(captured infiniband.cm.req infiniband.cm.req.ip_cm.{sip4,dip4} | sort -u | xargs)
  expect_equal "$requests" "$our_ip $linux_ip $linux_ip $our_ip"
  arps=$(captured "arp.opcode == 2" arp.src.proto_ipv4 | sort -u | xargs)
  expect_equal "$arps" "$our_ip $linux_ip"
}

# Their status is that of their last step, so what they print counts too.
transfer_pair() {
  serve "$1" "${program[@]}"
  call "$2" "${program[@]}" -s "$3"
  expect_match "$output" "data transfers complete.*return status 0.*data transfers complete.*return status 0"
}

check_ucmatose() {
  program=(ucmatose -c 3)
  start_both
  in_both_directions transfer_pair
}

check_udaddy() {
  program=(udaddy)
  start_both
  in_both_directions transfer_pair
}

readonly write_bw=(ib_write_bw -R --CPU-freq --size 4096 --iters 50)

write_once() {
  call "$1" "${write_bw[@]}" "$2"
  expect_match "$output" " 4096 +50 "
}

check_write_bw() {
  local holder
  start_both
  serve on_barehca "${write_bw[@]}"
  write_once on_linux "$our_ip"

  # Linux's server starts only while its port is active, so something must have our card open meanwhile.
  serve on_barehca rping -s
  holder=$server
  serve on_linux "${write_bw[@]}"
  end_server "$holder"
  write_once on_barehca "$linux_ip"
}

has_joined() { grep -qs "joined dgid" "$TMPDIR/$1"; }

# mckey sleeps between joining and sending. Here its sleep ends when its input does, so no race is run.
check_mckey() {
  local sender receiver gate mckey=(stdbuf -oL mckey -m "$group")
  local gated=$LAB_BUILD/tests/outside/libgated-sleep.so
  start_both
  mkfifo "$TMPDIR/gate"
  LD_PRELOAD=$gated on_barehca "${mckey[@]}" -s <"$TMPDIR/gate" >"$TMPDIR/sender" 2>&1 &
  sender=$!
  exec {gate}>"$TMPDIR/gate"
  wait_until has_joined sender
  wait_until linux_has_joined
  LD_PRELOAD=$gated on_linux "${mckey[@]}" -b "$linux_ip" </dev/null >"$TMPDIR/receiver" 2>&1 {gate}>&- &
  receiver=$!
  wait_until grep -qs "receiving data transfers" "$TMPDIR/receiver"
  exec {gate}>&-
  wait "$sender" || fail "$(<"$TMPDIR/sender")"
  wait "$receiver" || fail "$(<"$TMPDIR/receiver")"
  expect_match "$(<"$TMPDIR/receiver")" "data transfers complete"
}

opensm_has_broadcast_members() { (($(saquery --smkey 1 -m 0xc000 | grep -c PortGid) == 2)); }

# A new opensm knows nothing of our port's groups until the port joins them again.
check_opensm_restart() {
  start_both
  serve on_barehca rping -s -S 5000
  stop_opensm
  start_opensm "$LAB_CARD1"
  wait_until opensm_has_broadcast_members
  ip neighbour flush all
  ping_once on_linux "$our_ip"
}
