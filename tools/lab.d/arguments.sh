# shellcheck shell=bash disable=SC2034,SC2154
# Part of tools/lab: turns the command line into the variables below.

drivers=()          # "vfio" or "kernel", for each card
server_arguments=() # what the card server needs to know
command=()
results=
time_limit=600
gibibytes=1
nodes=1
iommu=on
iommu_bits=48
root_ports=false
sibling= # where a device shares the first card's IOMMU group, on the root bus
build=$checkout/build

add_card() {
  local card=${1,,}
  card=${card//[[:space:]]/}
  card=${card#model:}
  [[ $card =~ ^([a-z0-9_-]+):(vfio|kernel)$ ]] ||
    die "--card ${1@Q} is not PROFILE:vfio or PROFILE:kernel; write, for example, --card sinai:vfio"
  server_arguments+=(--card "${BASH_REMATCH[1]}")
  drivers+=("${BASH_REMATCH[2]}")
}

set_option() {
  [[ -n $2 && $2 != -- ]] || die "$1 needs a value; see tools/lab --help"
  case $1 in
    --card) add_card "$2" ;;
    --capture) server_arguments+=(--capture "$(realpath -m -- "$2")") ;;
    --allow) server_arguments+=(--allow "$2") ;;
    --results) results=$(realpath -m -- "$2") ;;
    --build) build=$(realpath -m -- "$2") ;;
    --memory)
      [[ ${2^^} =~ ^([1-8])G(I?B)?$ ]] || die "--memory ${2@Q} is not a whole size from 1G to 8G"
      gibibytes=${BASH_REMATCH[1]}
      ;;
    --iommu-bits)
      [[ $2 == 39 || $2 == 48 ]] || die "--iommu-bits ${2@Q} is neither 39 nor 48"
      iommu_bits=$2
      ;;
    --time-limit)
      [[ $2 =~ ^[1-9][0-9]{0,5}$ ]] || die "--time-limit ${2@Q} is not a number of seconds from 1 to 999999"
      time_limit=$2
      ;;
  esac
}

parse_arguments() {
  while (($# > 0)) && [[ $1 != -- ]]; do
    case $1 in
      -h | --help) usage && exit ;;
      --no-iommu) iommu=off ;;
      --numa) nodes=2 ;;
      --root-ports) root_ports=true ;;
      --shared-groups) root_ports=true sibling=04.1 ;; # the first card's port is function 0
      --card | --capture | --allow | --results | --build | --time-limit | --memory | --iommu-bits)
        set_option "$1" "${2-}"
        shift
        ;;
      --card=* | --capture=* | --allow=* | --results=* | --build=* | --time-limit=* | --memory=* | --iommu-bits=*)
        set_option "${1%%=*}" "${1#*=}"
        ;;
      -*) die "unknown option ${1@Q}; see tools/lab --help" ;;
      *) die "${1@Q} is not an option; put -- before the command" ;;
    esac
    shift
  done
  ((${#drivers[@]} > 0)) || die "no card; add one, for example --card sinai:vfio"
  (($# > 1)) || die "no command; end with -- COMMAND [ARGUMENT...]"
  command=("${@:2}")
  if $root_ports; then server_arguments+=(--root-ports); fi
}
