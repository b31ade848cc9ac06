#!/bin/bash
# barehca top, looking into another process. It is always named, as the machine may have others.
# shellcheck source=tests/cli/harness.sh
source "$(dirname "$0")/harness.sh"

refuses "process $$ has no card open" top --pid $$
refuses 'not a device name' top --pid $$ -d 03:00
refuses '--interval' top --pid $$ --interval 0

"$barehca" bench write -d model:sinai --size 64 --iters 10G --no-eal &>/dev/null &
child=$!

has_traffic() {
  run top --pid "$child" --json
  ((status == 0)) && holds 'any(.devices[0].queue_pairs[]; .sends_finished > 0)'
}
check "a running benchmark's queues can be seen" eventually has_traffic
check "so can its process and port" holds ".devices | length == 1 and
  (.[0] | .pid == $child and .process == \"barehca\" and .model and .ports[0].state == \"active\")"

prints '^ +0x[0-9a-f]+ +rc +ready_to_send +[0-9]+/[0-9]+ +[1-9][0-9]* +[0-9]+ ' top --pid "$child" --count 2
check "it looked twice" test "$(grep -c "^model:sinai: .*a software model, held by process $child" "$out")" = 2
refuses 'has no model:arbel open' top --pid "$child" -d model:arbel

kill -STOP "$child"
is_stopped() { ! grep -qv ') T ' /proc/"$child"/task/*/stat; }
eventually is_stopped
refuses 'it may be stopped' top --pid "$child" --timeout 1
kill -CONT "$child"
check "it answers again when it goes on" has_traffic

holder=$child
kill -KILL "$child"
reap 2>/dev/null
refuses 'has no card open' top --pid "$holder"
