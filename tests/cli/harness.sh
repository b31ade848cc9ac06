# shellcheck shell=bash
# Sourced by the command's tests. They report in the Test Anything Protocol.
set -uo pipefail

barehca=$(realpath "$1")
scratch=$(mktemp -d)
out=$scratch/out
err=$scratch/err
checks=0
status=0
child=

finish() {
  [[ -z $child ]] || kill -KILL "$child"
  rm -rf "$scratch"
  echo "1..$checks"
}
trap finish EXIT

# check NAME COMMAND...
check() {
  local name
  name=$(printf '%s' "$1" | tr -c ' -"$-~' '?')
  if "${@:2}"; then
    echo "ok $((++checks)) - $name"
  else
    echo "not ok $((++checks)) - $name"
    { echo "$name: status $status" && tail -n 20 "$out" "$err"; } >&2
  fi
}

# run ARGUMENT...: leaves $status, $out and $err.
run() {
  timeout 300 "$barehca" "$@" >"$out" 2>"$err"
  status=$?
}

# start ARGUMENT...: the same in the background, with no signal ignored, as in a terminal.
start() {
  : >"$err"
  env --default-signal "$barehca" "$@" >"$out" 2>"$err" &
  child=$!
}

# eventually COMMAND...
eventually() {
  local deadline=$((SECONDS + 120))
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.05
  done
}

has_ended() { ! kill -0 "$child" 2>/dev/null; }

reap() {
  eventually has_ended || kill -KILL "$child"
  wait "$child"
  status=$?
  child=
}

said() { grep -qF -- "$1" "$err"; }

# failed_with TEXT: a plain failure, and one printable line that holds the text.
failed_with() {
  ((status == 1 || status == 2)) && (($(wc -l <"$err") == 1)) && said "$1" && ! LC_ALL=C grep -q '[^ -~]' "$err"
}

is_refusal() { failed_with "$1" && [[ ! -s $out ]]; }

# refuses TEXT ARGUMENT...
refuses() {
  run "${@:2}"
  check "refuses '${*:2}'" is_refusal "$1"
}

# Progress reports are all that a successful run may put on standard error.
succeeded() { ((status == 0)) && ! grep -qv 's to go$' "$err"; }
holds() { jq -se "length == 1 and (.[0] | $1)" "$out" >/dev/null; }
succeeded_with_json() { succeeded && holds "$1"; }
succeeded_with_text() { succeeded && grep -qE -- "$1" "$out"; }

# reports JQ-CONDITION ARGUMENT...
reports() {
  run "${@:2}"
  check "${*:2}" succeeded_with_json "$1"
}

# prints PATTERN ARGUMENT...
prints() {
  run "${@:2}"
  check "'${*:2}' prints $1" succeeded_with_text "$1"
}
