# shellcheck shell=bash
# Sourced by the examples' tests, whose arguments are the command, the programs and the drop-ins.
# shellcheck source=tests/fabric/harness.sh
source "$(dirname "$0")/../fabric/harness.sh"
export PATH=$scratch:$PATH

# on_fabric PROFILE SCRIPT [OPTION...]: runs a script with no root, where each process gets a model card.
on_fabric() { run run --model "$1" "${@:3}" -- bash -o pipefail -c "$2"; }

# run_example_of PROGRAM: runs what its --help gives as an example, word for word.
run_example_of() {
  on_fabric sinai "$(LD_LIBRARY_PATH=$scratch "$1" --help | sed '1,/^Example:$/d')"
}

gave() { ((status == 0)) && [[ $(<"$out") == "$1" ]]; }
complained() { ((status == 1)) && said "$1"; }
