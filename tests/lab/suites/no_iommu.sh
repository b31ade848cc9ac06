# shellcheck shell=bash disable=SC2034,SC2154
# A machine whose IOMMU is off, as it is when a card is new: Linux's driver has the card.

# shellcheck source=tests/lab/harness/setting_up.sh
source "$here/harness/setting_up.sh"

lab_options=(--no-iommu --card "$profile:kernel")
checks=(refusal doctor bind selftest)

readonly remedy="is not behind an IOMMU.*intel_iommu=on"

check_refusal() { expect_refusal "$remedy" info -d "$LAB_CARD0"; }
check_doctor() { expect_problem iommu "$remedy"; }
check_selftest() { expect_selftest_to_fail host "not behind an IOMMU"; }

# Taking the card from Linux would gain nothing.
check_bind() {
  expect_refusal "$remedy" bind --force "$LAB_CARD0"
  [[ -d $pci/$LAB_CARD0/infiniband ]]
  expect_match "$(barehca unbind "$LAB_CARD0")" "already bound to $(module_of "$LAB_CARD0")"
}
