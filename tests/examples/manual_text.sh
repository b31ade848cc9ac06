# shellcheck shell=bash
# Reads the manual, so that its commands are tested as they stand there.

docs=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../docs")

# commands_under PAGE HEADING: prints that section's shell blocks. It fails if there are none.
commands_under() {
  awk -v heading="## $2" '
    /^```/ { is_shell = $0 == "```sh"; next }
    /^## / { is_inside = $0 == heading }
    is_inside && is_shell { print; found = 1 }
    END { exit !found }
  ' "$docs/$1"
}
