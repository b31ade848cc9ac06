#!/bin/bash
# The command as a process: signals, files, privileges and output that cannot be written.
# shellcheck source=tests/cli/harness.sh
source "$(dirname "$0")/harness.sh"

stopped_by() { ((status == 128 + $(kill -l "$1"))) && said interrupted && [[ ! -s $out ]]; }

for signal in INT TERM; do
  start bench send -d model:sinai --peer model:sinai --size 64 --iters 10G --json
  check "a long run reports its progress" eventually said 's to go'
  kill -s "$signal" "$child"
  reap
  check "SIG$signal shuts it down" stopped_by "$signal"
done

"$barehca" list >/dev/full 2>"$err"
status=$?
check "a full disk is a failure" failed_with 'cannot write'

# Root tests as another user, from a copy, since the checkout may be closed to that user.
home=$scratch/home
mkdir -m 777 "$home"
chmod 755 "$scratch"
cp "$barehca" "$(ldd "$barehca" | awk '/libbarehca/ { print $3 }')" "$scratch"
as_user=()
((EUID != 0)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
"${as_user[@]}" env -C "$home" {HOME,TMPDIR,XDG_RUNTIME_DIR}="$home" LD_LIBRARY_PATH="$scratch" \
  timeout 300 "$scratch/barehca" bench write -d model:sinai --iters 10 --verify --json >"$out" 2>"$err"
status=$?
check "it needs no privilege" succeeded_with_json '.verified_bytes == 655360'
check "it leaves no file behind" test -z "$(ls -A "$home")"

chatter_kept_apart() { ((status == 0)) && said 'EAL:' && holds '.errors == 0'; }
run bench write -d model:sinai --iters 10 --json -- --log-level=info
check "the EAL's log, when asked for, keeps out of the JSON" chatter_kept_apart
