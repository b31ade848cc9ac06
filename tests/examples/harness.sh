# shellcheck shell=bash
# Sourced by the examples' tests, whose arguments are the command, the programs and the drop-ins.
# shellcheck source=tests/fabric/harness.sh
source "$(dirname "$0")/../fabric/harness.sh"
# shellcheck source=tests/examples/manual_text.sh
source "$(dirname "$0")/manual_text.sh"
export PATH=$scratch:$PATH

# on_fabric PROFILE SCRIPT [OPTION...]: runs a script with no root, where each process gets a model card.
on_fabric() { run run --model "$1" "${@:3}" -- bash -o pipefail -c "$2"; }

# example_of PROGRAM: prints what its --help gives as an example.
example_of() { LD_LIBRARY_PATH=$scratch "$1" --help | sed '1,/^Example:$/d; s/^  //'; }

# check_manual PROGRAM HEADING
check_manual() { check "the manual has that example" diff <(example_of "$1") <(commands_under appliances.md "$2"); }

# A rule that the driver breaks shows only on standard error.
gave() { ((status == 0)) && [[ $(<"$out") == "$1" && ! -s $err ]]; }
complained() { ((status == 1)) && said "$1"; }
