# shellcheck shell=bash disable=SC2034,SC2154
# A machine whose IOMMU is off.

lab_options=(--no-iommu --card "$profile:vfio")
checks=(refusal)

check_refusal() {
  expect_refusal "$LAB_CARD0 is not behind an IOMMU.*intel_iommu=on" info -d "$LAB_CARD0"
}
