#!/bin/bash
# shellcheck disable=SC2016  # the scripts are expanded on the fabric
# shellcheck source=tests/examples/harness.sh
source "$(dirname "$0")/harness.sh"

# with_server PROFILE SCRIPT [OPTION...]: in the script, `ask N WORD...` is a client at 10.0.0.N.
with_server() {
  on_fabric "$1" 'kv-store serve 10.0.0.1/24 & ask() { kv-store ask "10.0.0.$1/24" 10.0.0.1 "${@:2}"; }; '"$2" "${@:3}"
}

on_fabric sinai "$(example_of kv-store)"
check "the example in --help" gave blue
check_manual kv-store 'A key-value store'

for profile in sinai tavor cx3; do
  with_server $profile 'ask 2 a=1 b=2 a=3 empty= && ask 3 a empty b'
  check "$profile: one client reads what another stored" gave $'3\n\n2'
done

with_server cx3 'for n in 2 3 4; do ask $n $(seq -f "key$n.%g=$n" 50) & clients+=" $!"; done
  for client in $clients; do wait $client || exit; done; ask 5 key2.50 key3.1 key4.25' --loss 2%
check "three clients store at once while packets are lost" gave $'2\n3\n4'

with_server sinai 'ask 2 $(seq -f "%g=x" 1024) && ask 2 1 1024 && ask 2 1025=x'
check "every slot can be used" test "$(<"$out")" = $'x\nx'
check "and then the store says that it is full" complained "the store is full"

with_server sinai 'ask 2 absent'
check "a missing key fails" complained "no key absent"
with_server sinai 'ask 2 "$(printf %057d 0)=x"'
check "a long key is refused" complained "1 to 56 bytes"
on_fabric sinai 'kv-store serve 10.0.0.1'
check "an address needs its prefix" complained "10.0.0.1/24"
on_fabric sinai 'kv-store ask'
check "too few arguments give the usage" eval '((status == 2)) && said Usage:'
