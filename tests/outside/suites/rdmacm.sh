# shellcheck shell=bash disable=SC2034,SC2154
# Debian's programs for librdmacm: rdmacm-utils, dapl2-utils, perftest and qperf.

checks=(rping ucmatose udaddy rdma_server dtest perftest qperf mckey cmtime
  one_address two_addresses port_in_use nobody_listens no_address no_trace)

readonly round_trips=10

listeners() { grep -c "@barehca/port/" /proc/net/unix || true; }
has_ended() { [[ ! -e /proc/$1/exe ]]; }

# DAPL's and qperf's servers begin with a TCP socket.
has_more_listeners() { (($(listeners) > $1)) || [[ -n $(ss --no-header --listening --tcp) ]] || has_ended "$2"; }

# Takes a name for the server's log, and its command. Leaves its process id in `server`.
serve() {
  local before
  before=$(listeners)
  limited "${@:2}" >"$TMPDIR/$1" 2>&1 &
  server=$!
  wait_until has_more_listeners "$before" "$server"
}

# Runs the client of the last server. Both must succeed. Leaves what they said in `output`.
call() {
  local status=0
  output=$(limited "$@" 2>&1) || fail "$* failed: $output"$'\n'"Its server said: $(<"$TMPDIR/server")"
  wait "$server" || status=$?
  output+=$'\n'$(<"$TMPDIR/server")
  ((status == 0)) || fail "the server of $* failed: $output"
}

# -V checks the data, and -v prints it.
ping_once() {
  call "$@" -c -V -v -C "$round_trips" -S 5000
  expect_match "$output" "ping data: rdma-ping-$((round_trips - 1)):"
  expect_no_match "$output" "mismatch"
}

check_rping() {
  serve server rping -s -S 5000
  ping_once rping -a 127.0.0.1
  serve server rping -s -S 5000 -q # each side moves its own queue pair
  ping_once rping -a localhost -q
  serve server rping -s -S 5000 -a ::
  ping_once rping -a ::1
}

# Their status is that of their last step, so what they print counts too.
transfer() {
  serve server "$@"
  call "$@" -s "${address:-127.0.0.1}"
  expect_match "$output" "data transfers complete.*return status 0.*data transfers complete.*return status 0"
}

check_ucmatose() {
  transfer ucmatose
  transfer ucmatose -c 20 -m -a 18 -t 32 -P ib
  address=::1 transfer ucmatose -f gid -P ib
}

check_udaddy() {
  transfer udaddy
  transfer udaddy -c 5
}

check_rdma_server() {
  serve server rdma_server
  call rdma_client
  expect_match "$output" "rdma_client: end 0.*rdma_server: end 0"
}

# Takes the address that DAPL's configuration names. The client asks the server for it over TCP.
dtest_pair() {
  local dtest=(dtest -P ours -b 65536 -B 20) # by default it moves 16 GiB
  export DAT_OVERRIDE=$TMPDIR/dat.conf
  echo "ours u2.0 nonthreadsafe default libdaplofa.so.2 dapl.2.0 \"$1 0\" \"\"" >"$DAT_OVERRIDE"
  serve server "${dtest[@]}" -s
  call "${dtest[@]}" -h 127.0.0.1
  # A side may read before its peer has refilled the buffer, and then gets its own write back.
  # Without a read it would show "blah".
  expect_match "$output" "CLIENT: RCV RDMA read buffer contains: (server RDMA read|client RDMA write) data.*PASSED.*\
SERVER: RCV RDMA read buffer contains: (client RDMA read|server RDMA write) data.*PASSED"
}

check_dtest() {
  dtest_pair 127.0.0.1
  BAREHCA_IP=10.0.0.1/24 dtest_pair 10.0.0.1
}

# perftest gives up if it is descheduled at a bad moment while it measures the CPU's clock rate.
perftest() {
  local _ program=("$@" --rdma_cm --CPU-freq --iters "$round_trips")
  for _ in {1..5}; do
    serve server "${program[@]}"
    if call "${program[@]}" 127.0.0.1; then break; fi
    kill "$server" 2>/dev/null || true
    wait "$server" || true
    [[ $output == *"Correlation coefficient"* ]] || return
  done
  expect_match "$output" "#iterations.*\s$round_trips\s"
}

check_perftest() {
  perftest ib_write_bw
  perftest ib_read_lat
  perftest ib_send_bw --connection UD
}

check_qperf() {
  serve server qperf
  output=$(limited qperf 127.0.0.1 --use_cm 1 --time 1 --timeout "$patience" rc_rdma_read_lat 2>&1) || fail "$output"
  expect_match "$output" "^rc_rdma_read_lat:"
}

check_mckey() {
  limited stdbuf -oL mckey -m 239.1.2.3 >"$TMPDIR/server" 2>&1 &
  server=$!
  wait_until grep -qs "joined dgid" "$TMPDIR/server"
  call mckey -m 239.1.2.3 -s -o
  expect_match "$output" "joined dgid: ff12:4001:ffff::f01:203 .*receiving data transfers.data transfers complete"
}

# Its server never ends.
check_cmtime() {
  serve server cmtime
  output=$(limited cmtime -s 127.0.0.1 -c 200 2>&1) || fail "$output"
  expect_match "$output" "disconnect +:.*destroy +:"
  expect_no_match "$output" "error|fail"
}

# As under barehca run --ip: each client finds its own server, though all cards answer for the address.
check_one_address() {
  local first
  export BAREHCA_IP=10.0.0.1/24
  serve server rping -s -S 5000 -p 1001 -a 10.0.0.1
  first=$server
  serve other rping -s -S 5000 -p 1002
  ping_once rping -a 10.0.0.1 -p 1002
  server=$first
  ping_once rping -a 127.0.0.1 -p 1001
}

# Two hosts listen on one port. Only the server that was dialled ends.
check_two_addresses() {
  local first
  serve other env BAREHCA_IP=10.0.0.1/24 rping -s -S 5000
  first=$server
  serve server env BAREHCA_IP=10.0.0.2/24 rping -s -S 5000
  ping_once env BAREHCA_IP=10.0.0.3/24 rping -a 10.0.0.2
  # This one finds the host by ARP, and is rejected by its card.
  expect_failure "REJECTED, error 8" env BAREHCA_IP=10.0.0.3/24 rping -c -a 10.0.0.1 -p 1
  server=$first
  ping_once env BAREHCA_IP=10.0.0.3/24 rping -a 10.0.0.1
}

expect_failure() {
  if output=$(limited "${@:2}" 2>&1); then fail "${*:2} succeeded: $output"; fi
  expect_match "$output" "$1"
}

has_no_listener() { (($(listeners) == 0)); }

check_port_in_use() {
  rping -s &
  server=$!
  wait_until has_more_listeners 0 "$server"
  expect_failure "Address already in use" rping -s
  kill -KILL "$server"
  wait_until has_no_listener
  serve server rping -s -S 5000
  ping_once rping -a 127.0.0.1
}

check_nobody_listens() { expect_failure "REJECTED, error 8" rping -c -a 127.0.0.1; }

check_no_address() {
  expect_failure "cannot reach 10.0.0.2.*--ip.*ADDR_ERROR" rping -c -a 10.0.0.2
  expect_failure "cannot bind to 10.0.0.2.*--ip" rping -s -a 10.0.0.2
}

check_no_trace() {
  local files
  files=$(find "$TMPDIR" ! -name server | sort)
  serve server rping -s -S 5000
  expect_equal "$(ss --no-header --all --tcp --udp --raw)" ""
  expect_equal "$(ss --no-header --listening --unix | grep -v ' @')" ""
  ping_once rping -a 127.0.0.1
  has_no_listener
  expect_equal "$(find "$TMPDIR" ! -name server | sort)" "$files"
}
