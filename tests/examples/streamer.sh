#!/bin/bash
# shellcheck disable=SC2016  # the scripts are expanded on the fabric
# shellcheck source=tests/examples/harness.sh
source "$(dirname "$0")/harness.sh"

receive='streamer receive 10.0.0.1/24'
send='streamer send 10.0.0.2/24 10.0.0.1'

on_fabric sinai "$(example_of streamer)"
check "the example in --help" gave 100000
check_manual streamer 'A streamer'

# Several times round the ring.
head -c 5000000 /dev/urandom >"$home/sent"
: >"$home/empty"
copy() { on_fabric "$1" "$receive >got & $send <$2 && wait \$! && cmp $2 got" "${@:3}"; }
for profile in sinai tavor cx3; do
  copy $profile sent
  check "$profile: a stream arrives whole" gave ''
done
copy cx3 sent --loss 0.5%
check "also while packets are lost" gave ''
copy sinai empty
check "an empty stream ends" gave ''

on_fabric sinai "$receive & wrong-checksum && wait \$!"
check "a wrong checksum fails" complained "checksums differ"

# Leaves a receiver that has had one line, and its sender, which waits for more on descriptor 3.
idle="rm -f input got; mkfifo input; $receive >got & receiver=\$!; $send <input & sender=\$!
  exec 3>input; echo first >&3; until grep -qs first got; do sleep 0.05; done;"

on_fabric sinai "$idle"'
  activity() { cat /proc/{$receiver/task/$receiver,$sender/task/$sender}/status | grep -E "^State|ctxt"; }
  is_asleep() { before=$(activity) && sleep 0.3 && [[ $(activity) == "$before" && $before != *running* ]]; }
  until is_asleep; do :; done; echo second >&3; exec 3>&-; wait $sender && wait $receiver && cat got'
check "both ends sleep when idle, and wake for more" gave $'first\nsecond'

on_fabric sinai "$idle"' kill -KILL $sender; wait $receiver'
check "the receiver notices a sender that was killed" complained "retries"
