# shellcheck shell=bash
# Installing and building, for the scripts in this folder. Sourcing it changes to the checkout's root.
# Progress goes to standard error, which leaves standard output to the script's results.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

say() { printf '%s\n' "$*" >&2; }

die() {
  say "$(basename "$0"): $*"
  exit 1
}

# Prints the comment that follows the calling script's first line.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$1"; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "sudo is not installed; run this as root: $*"
  fi
}

is_installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]; }

# install_named PACKAGE...: installs those that are missing.
install_named() {
  command -v dpkg-query >/dev/null || die "this is not Debian; install the likes of $* and use meson directly"
  local package missing=()
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  say "Installing Debian packages: ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  # A fresh system has no package lists, and an idle one has lists that name files the mirrors dropped.
  as_root "${apt[@]}" update >&2 || say "apt-get update failed; going on with the lists at hand"
  as_root "${apt[@]}" install --no-install-recommends "${missing[@]}" >&2 ||
    die "apt-get could not install ${missing[*]}; these scripts expect Debian 12 with its security updates"
}

# install_packages PURPOSE...: installs what is missing from those lists in tools/packages.
install_packages() {
  local packages
  mapfile -t packages < <(cd tools/packages && sed -E 's/#.*//; s/\s//g; /^$/d' "$@" | sort -u)
  install_named "${packages[@]}"
}

is_configured() { [[ -f $1/build.ninja ]]; }

has_tests() { grep -qs '"name"' "$1/meson-info/intro-tests.json"; }

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  say "$output"
  return 1
}

# configure FOLDER OPTION...: sets a build folder up, or changes its options.
configure() {
  if is_configured "$1"; then
    quietly meson configure "$@" && quietly ninja -C "$1" build.ninja
  else
    quietly meson setup "$@"
  fi
}

# build FOLDER TARGET...
build() { ninja -C "$1" -j "$(nproc)" "${@:2}" >&2; }

# installed_targets FOLDER: what `meson install` needs built, as ninja names it.
installed_targets() {
  jq -r --arg root "$(realpath "$1")/" '.[] | select(.installed) | .filename[] | ltrimstr($root)' \
    "$1/meson-info/intro-targets.json"
}

build_option() { jq -r --arg name "$2" '.[] | select(.name == $name) | .value' "$1/meson-info/intro-buildoptions.json"; }

# build_product TARGET...: builds in build/, and asks for none of the tests' libraries if that is new.
build_product() {
  install_packages build
  is_configured build || configure build -Dtests=false
  build build "$@"
}

# Builds in build/ all that is installed, the DPDK port included.
build_installed() {
  local targets
  install_packages build
  tools/dpdk-headers build
  build_product build.ninja
  mapfile -t targets < <(installed_targets build)
  build build "${targets[@]}"
}
