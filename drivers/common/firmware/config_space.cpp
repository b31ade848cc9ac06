#include "drivers/common/firmware/config_space.hpp"

#include <linux/pci_regs.h>

#include "lib/base/fail.hpp"

namespace barehca::common {
namespace {

using namespace std::chrono_literals;

constexpr pci::Register reset_register{0, 0xf0010};
constexpr Duration silence_after_reset = 1s;
constexpr Duration longest_reset = 10s;
constexpr Duration reset_poll_interval = 100ms;

void require_answer(pci::Function& function) {
  if (!answers(function)) {
    fail(std::errc::no_such_device,
         "{}: the card does not answer on the PCI bus; reseat it, or power-cycle the machine",
         function.name());
  }
}

std::optional<u32> find_capability(pci::Function& function, u32 id) {
  constexpr int most_capabilities = 48;
  u32 at = function.read_config(PCI_CAPABILITY_LIST, 1) & ~3U;
  for (int seen = 0; at != 0 && seen < most_capabilities; ++seen) {
    if (function.read_config(at + PCI_CAP_LIST_ID, 1) == id) return at;
    at = function.read_config(at + PCI_CAP_LIST_NEXT, 1) & ~3U;
  }
  return {};
}

void wait_for_return(pci::Function& function) {
  Clock& clock = function.clock();
  clock.wait_for_card(silence_after_reset);
  for (Duration waited{}; !answers(function); waited += reset_poll_interval) {
    if (waited >= longest_reset) {
      fail(std::errc::timed_out,
           "{}: the card did not come back within {} s of its reset; power-cycle the machine",
           function.name(), longest_reset / 1s);
    }
    clock.wait_for_card(reset_poll_interval);
  }
}

void reset_by_register(pci::Function& function) {
  const std::optional<u32> express = find_capability(function, PCI_CAP_ID_EXP);
  if (!express) {
    fail(std::errc::operation_not_supported,
         "{0}: a PCI-X card can be reset only from its bridge; run: echo bus | sudo tee "
         "/sys/bus/pci/devices/{0}/reset_method",
         function.name());
  }
  const u32 control_at = *express + PCI_EXP_DEVCTL;
  const u32 control = function.read_config(control_at, 2);
  function.write32(reset_register, big_endian(1U));
  wait_for_return(function);

  // VFIO forwards the read request size only when it changes.
  const bool smallest = (control & PCI_EXP_DEVCTL_READRQ) == PCI_EXP_DEVCTL_READRQ_128B;
  const u32 other_size = smallest ? PCI_EXP_DEVCTL_READRQ_256B : PCI_EXP_DEVCTL_READRQ_128B;
  function.write_config(control_at, 2, (control & ~u32{PCI_EXP_DEVCTL_READRQ}) | other_size);
  function.write_config(control_at, 2, control);
}

}  // namespace

// VFIO answers for the vendor id from its shadow; the class code comes from the card.
bool answers(pci::Function& function) noexcept { return function.read_config(PCI_CLASS_REVISION, 4) != ~0U; }

u64 bar_address(pci::Function& function, u32 bar) noexcept {
  const u32 at = PCI_BASE_ADDRESS_0 + bar * sizeof(u32);
  return (u64{function.read_config(at + sizeof(u32), 4)} << 32 | function.read_config(at, 4)) &
         PCI_BASE_ADDRESS_MEM_MASK;
}

void set_bus_mastering(pci::Function& function, bool on) noexcept {
  const u32 others = function.read_config(PCI_COMMAND, 2) &
                     (PCI_COMMAND_PARITY | PCI_COMMAND_SERR | PCI_COMMAND_INTX_DISABLE);
  function.write_config(PCI_COMMAND, 2, others | PCI_COMMAND_MEMORY | (on ? PCI_COMMAND_MASTER : 0));
  function.read_config(PCI_COMMAND, 2);  // its answer follows any write that the card had under way
}

pci::Function& checked(pci::Function& function) {
  require_answer(function);
  constexpr u64 least_uar_bar_bytes = 1 << 20;
  if (function.bar_size(0) != register_bar_bytes || function.bar_size(uar_bar) < least_uar_bar_bytes) {
    fail(
        std::errc::no_such_device,
        "{}: BARs 0 and 2 have {} and {} bytes, which is not this card's layout; look in dmesg for BARs that "
        "could not be assigned",
        function.name(), function.bar_size(0), function.bar_size(uar_bar));
  }
  return function;
}

u8 revision_of(pci::Function& function) noexcept {
  return static_cast<u8>(function.read_config(PCI_CLASS_REVISION, 4));
}

void reset_card(pci::Function& function, BeforeReset before_reset) {
  require_answer(function);
  set_bus_mastering(function, false);
  if (before_reset != nullptr) before_reset(function);
  if (function.reset_from_bridge()) {
    wait_for_return(function);
  } else {
    reset_by_register(function);
  }
  set_bus_mastering(function, false);  // this write also makes VFIO restore the BARs, which the card forgot
}

}  // namespace barehca::common
