# shellcheck shell=bash
# Sourced by the tests of `barehca run`, whose arguments are the command, the scenarios and the drop-ins.
# shellcheck source=tests/cli/harness.sh
source "$(dirname "$0")/../cli/harness.sh"

# Everything runs from a copy laid out as when installed, since root tests as another user, and the checkout
# may be closed to that user.
home=$scratch/home
mkdir -m 777 "$home"
chmod 755 "$scratch"
cp "$@" "$(ldd "$barehca" | awk '/libbarehca/ { print $3 }')" "$scratch"
# shellcheck disable=SC2034  # for the scripts that source this
scenarios=$scratch/$(basename "$2")
as_user=()
((EUID != 0)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)

barehca=$scratch/as-user
cat >"$barehca" <<SCRIPT
#!/bin/sh
exec ${as_user[*]} env -C "$home" HOME="$home" TMPDIR="$home" LD_LIBRARY_PATH="$scratch" "$scratch/barehca" "\$@"
SCRIPT
chmod +x "$barehca"

printed() { grep -qE -- "$1" "$out"; }
