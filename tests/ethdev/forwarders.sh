# shellcheck shell=bash disable=SC2154
# For checks that run DPDK's own programs over the plug-in, on model fabrics and in the lab.

# stage_plugin BUILD FOLDER: EAL refuses a plug-in that lies below a world-writable folder, as a checkout may.
stage_plugin() { cp "$1"/{lib/ethdev/librte_net_barehca.so,drivers/libbarehca.so.0} "$2"; }

# Starts a DPDK program with the plug-in of $stage. It logs to $said, and reads what `tell` gives it.
# --kill-after also counts from stop_program's signal, and closing a card takes long on a busy host.
start_program() {
  said=$(mktemp)
  mkfifo "$said.input"
  timeout --kill-after="$patience" "$patience" stdbuf --output=L "$1" -d "$stage/librte_net_barehca.so" \
    --no-pci --no-telemetry "${@:2}" <"$said.input" >"$said" 2>&1 &
  program=$!
  exec {input}>"$said.input"
  trap 'kill "$program" 2>/dev/null || true; cat "$said"' EXIT
}

tell() { printf '%s\n' "$@" >&"$input"; }

has_said() { grep -Eq "$1" "$said" || ! kill -0 "$program"; }

# Takes the exit status that it must give on SIGTERM. The driver must have had nothing to complain of,
# but that a link was late.
stop_program() {
  local status=0
  kill -TERM "$program"
  wait "$program" || status=$?
  expect_equal "$status" "$1"
  expect_equal "$(awk '/^net_barehca[0-9]+: / && !/the link is not up yet/' "$said")" ""
}

# Takes a count, and the devices at the far ends.
expect_forwarding() {
  local output
  output=$(limited "$far_ends" "$@")
  expect_equal "$output" "$1 datagrams checked"$'\n'"$1 datagrams checked"
}

# In testpmd's last report, it has sent all that it received, which is at least that many.
expect_testpmd_total() {
  local total
  total=$(grep -A2 'Accumulated forward statistics' "$said" | tail -n 2 | xargs)
  expect_match "$total" '^RX-packets: ([0-9]+) RX-dropped: 0 .* TX-packets: ([0-9]+) TX-dropped: 0 '
  ((BASH_REMATCH[1] >= $1 && BASH_REMATCH[1] == BASH_REMATCH[2]))
}
