#!/bin/bash
# `barehca run` as a process: arguments, environment, statuses, signals, and what it leaves behind.
# shellcheck disable=SC2016  # the single-quoted scripts are for the shell under run
# shellcheck source=tests/fabric/harness.sh
source "$(dirname "$0")/harness.sh"
model=(run --model "$PROFILE")

refuses '-d or --model' run -- true
refuses 'after --' "${model[@]}"
refuses 'after --' "${model[@]}" true
refuses '--nonsense' "${model[@]}" --nonsense -- true
refuses 'excludes' "${model[@]}" -d 03:00.0 -- true
refuses 'requires --model' run -d 03:00.0 --loss 0.1 -- true
refuses 'choose from' run --model $'tab\e[2J' -- true
refuses 'real time' run --model "$PROFILE,stepped" -- true
refuses 'not a PCI address' run -d eth0 -- true
refuses 'no InfiniBand adapter at ffff:fe:1f.7' run -d FFFF:FE:1F.7 -- true
for loss in 1.5 101% nan '' 0.1x; do refuses 'from 0 to 1' "${model[@]}" --loss="$loss " -- true; done
refuses 'whole number' "${model[@]}" --seed 18446744073709551616 -- true
refuses 'lacks a prefix' "${model[@]}" --ip 10.0.0.1 -- true
refuses 'prefix length' "${model[@]}" --ip 10.0.0.1/33 -- true
refuses 'not an IP address' "${model[@]}" --ip ib0/24 -- true
refuses 'capture file' "${model[@]}" --capture "$scratch/none/file" -- echo ran

prints "^model:$PROFILE,fabric=[0-9a-f]+\$" run --model " Model:${PROFILE^^} " -- printenv BAREHCA_DEVICE
prints "^model:$PROFILE\$" run -d "model:$PROFILE" -- printenv BAREHCA_DEVICE
drop_ins=$(printf "$scratch/libbarehca-%s.so:" umad rdmacm ibverbs)
LD_PRELOAD=libm.so.6 prints "^${drop_ins}libm.so.6\$" "${model[@]}" -- printenv LD_PRELOAD
prints '^10.0.0.1/24$' "${model[@]}" --ip ' 10.0.0.1/24 ' -- printenv BAREHCA_IP
prints '^10.0.0.2/8$' run -d "model:$PROFILE" --ip 10.0.0.2/8 -- printenv BAREHCA_IP
prints '^<a b><><--><--help>$' "${model[@]}" -- printf '<%s>' 'a b' '' -- --help
prints '^typed$' "${model[@]}" -- cat <<<typed
inherited=(sh -c 'grep "^Sig[BI]" /proc/self/status; ls /proc/self/fd')
run "${model[@]}" -- "${inherited[@]}"
check "signals and descriptors are inherited as they were" test "$(<"$out")" = "$(timeout 300 "${inherited[@]}")"

# ends_with STATUS COMMAND...
ends_with() {
  run "${model[@]}" -- "${@:2}"
  check "status $1 from ${*:2}" test "$status" -eq "$1"
}
ends_with 0 true
ends_with 42 sh -c 'exit 42'
ends_with 127 ./no-such-command
check "which is named" said 'cannot run ./no-such-command'
ends_with 126 /dev/null
# A shell reports an exit status of 128 + n in the same way as death by signal n, and xargs does not.
xargs "$barehca" "${model[@]}" -- sh -c 'kill -USR1 $$' </dev/null >"$out" 2>"$err"
check "death by a signal is passed on" said "terminated by signal $(kill -l USR1)"

for signal in INT TERM HUP USR1; do
  start "${model[@]}" -- sh -c "trap 'exit 9' $signal; echo ready; sleep 300 & wait"
  eventually printed ready
  kill -"$signal" "$child"
  reap
  check "SIG$signal reaches the command" test "$status" -eq 9
  : >"$out"
done

is_gone() { [[ ! -e /proc/$1 ]] || grep -q '^State:.Z' "/proc/$1/status"; }
holder_is_gone() { printed 'active in process' && is_gone "$(awk '/active in/ { print $4 }' "$out")"; }
fabric_is_gone() { ! grep -qF "barehca/fabric/$(sed -n 's/.*fabric=//p' "$out")" /proc/net/unix; }

# A daemon two levels down, in a session of its own. The command names the fabric and its own parent.
start_daemon() {
  : >"$out"
  start "${model[@]}" -- sh -c 'echo $BAREHCA_DEVICE; echo parent $PPID; (setsid "$0" hold &); sleep 300' "$scenarios"
  eventually printed 'active in process'
}
for ending in 'TERM run' 'KILL run' 'KILL parent'; do
  start_daemon
  victim=$child
  [[ $ending == *run ]] || victim=$(awk '/^parent/ { print $2 }' "$out")
  kill -"${ending% *}" "$victim"
  reap
  check "$ending: no process is left" eventually holder_is_gone
  check "$ending: the fabric is gone" eventually fabric_is_gone
done 2>/dev/null

start_daemon
device=$(grep fabric= "$out")
joins() { BAREHCA_DEVICE=$device "$@" "$scenarios" active >"$scratch/joined" 2>"$err"; }
joins_no_port() { BAREHCA_DEVICE=$device "$scenarios" knock | grep -qx 'refused, with no memory'; }
check "the same user joins from outside" joins "${as_user[@]}" env
# Only root can be two users.
if ((EUID == 0)); then
  joins env
  check "another user is refused" said 'belongs to another user'
  check "by the switch itself" joins_no_port
fi
kill "$child"
reap
