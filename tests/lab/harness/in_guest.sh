#!/bin/bash
# The guest's half of tests/lab/run, which passes on its arguments.
set -uo pipefail

here=$PWD/tests/lab
# shellcheck source=tests/lab/harness/checks.sh
source "$here/harness/checks.sh"
# shellcheck source=tests/lab/harness/linux_stack.sh
source "$here/harness/linux_stack.sh"

load_suite "$@"
for check in "${selected[@]}"; do run_check "check_$check" "$check"; done
exit "$failed"
