# shellcheck shell=bash disable=SC2034,SC2154
# Part of tools/lab: gathers what a guest needs to boot.

# Modules that the guest can load, as folders of the kernel's tree. The rest is not unpacked.
readonly module_folders=(
  crypto lib net virt
  drivers/{infiniband,net/ethernet/mellanox,net/tun.ko,pci,vfio,virtio}
  fs/{9p,configfs,fscache,netfs,overlayfs}
)

# Runs a function of tools/common.sh, apart from this script's own names and working folder.
common() (
  # shellcheck source=/dev/null
  source "$checkout/tools/common.sh"
  "$@"
)

check_prerequisites() {
  hash qemu-system-x86_64 busybox cpio depmod ip xz 2>/dev/null || common install_packages lab || exit "$lab_failed"
  if ldd "$(command -v busybox)" &>/dev/null; then
    die "busybox is linked dynamically; install the package busybox-static"
  fi
  [[ $(qemu-system-x86_64 --version) == *"version 7.2."* ]] ||
    die "QEMU is not version 7.2, and later ones crash on its proxy device without KVM; use Debian 12's"
}

build_server() {
  local target=apps/lab/barehca-lab-server
  server=$build/$target
  [[ -x $server ]] && return
  echo "lab: building the card server" >&2
  common install_packages build &&
    { common is_configured "$build" || common configure "$build" -Dtests=false; } &&
    common build "$build" "$target" && return
  die "the card server did not build; see the messages above"
}

# Without a QEMU command the server only checks its options, and says what is wrong with them.
check_server_arguments() {
  "$server" "${server_arguments[@]}" || exit "$lab_failed"
  [[ -z $results ]] || mkdir -p "$results" || die "cannot make the results folder; choose another"
}

unpack_kernel() {
  local into=$1 package folder members=('./boot/vmlinuz-*' './lib/modules/*/modules.*')
  package=$(apt-cache depends linux-image-amd64 2>/dev/null | awk '/Depends/ && !n++ {print $2}') || true
  [[ -n $package ]] || die "apt does not know linux-image-amd64; run apt-get update"
  echo "lab: fetching $package" >&2
  (cd "$into" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package") ||
    die "cannot download $package; run apt-get update"

  for folder in "${module_folders[@]}"; do members+=("./lib/modules/*/kernel/$folder"); done
  dpkg-deb --fsys-tarfile "$into"/*.deb | tar -x -C "$into" --wildcards --no-wildcards-match-slash "${members[@]}"
  decompress_kernel "$into"/boot/vmlinuz-* >"$into/vmlinux"
  rm -r "$into"/*.deb "${into:?}/boot"
  depmod --basedir "$into" "$(ls "$into/lib/modules")"
}

# QEMU can start the plain ELF file, which spares the guest some seconds of emulated decompression.
decompress_kernel() {
  local image=$1 start
  start=$(LC_ALL=C grep --text --byte-offset --only-matching --max-count=1 $'\xfd7zXZ' "$image")
  xz --decompress --single-stream < <(tail --bytes="+$((${start%%:*} + 1))" "$image")
}

fetch_kernel() {
  kernel=$build/lab/kernel
  mkdir -p "$build/lab"
  {
    flock 9 # several labs may start at once
    if [[ ! -e $kernel/vmlinux ]]; then
      rm -rf "$kernel" "$kernel.partial"
      mkdir "$kernel.partial"
      unpack_kernel "$kernel.partial"
      mv "$kernel.partial" "$kernel"
    fi
  } 9>"$build/lab/lock"
  kernel_version=$(ls "$kernel/lib/modules")
}

make_initramfs() {
  local root=$run/initramfs module count=10
  mkdir -p "$root"/{bin,modules}
  cp "$(command -v busybox)" "$root/bin/busybox"
  install -m 755 "$parts/initramfs.sh" "$root/init"
  # The numbers keep the order in which they must be loaded.
  while read -r module; do
    cp "$module" "$root/modules/$((count++)).ko"
  done < <(modprobe --config /dev/null --dirname "$kernel" --set-version "$kernel_version" \
    --show-depends --all virtio_pci 9pnet_virtio 9p overlay | sed -n 's/^insmod //p' | awk '!seen[$0]++')
  (cd "$root" && find . | cpio --create --format newc --quiet) >"$run/initramfs.cpio"
}

# The job folder is all that host and guest exchange: settings and command in, output and status out.
write_job() {
  job=$run/job
  mkdir "$job"
  declare -p checkout build kernel results drivers nodes sibling command >"$job/settings"
  cp "$parts/guest.sh" "$job/guest.sh"
  touch "$job"/{stdout,stderr} "$run/console"
}
