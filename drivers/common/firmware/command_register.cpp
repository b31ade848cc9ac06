#include "drivers/common/firmware/command_register.hpp"

#include "lib/base/barrier.hpp"

namespace barehca::common {
namespace {

constexpr u32 polled_token = 0xffff;
constexpr u32 control_offset = hcr.go.offset;

}  // namespace

void CommandRegister::fetch(u32 offset) noexcept {
  store(seen_.bytes.data() + offset, function_.read32(Hcr::place + offset));
}

CommandRegister::State CommandRegister::poll() noexcept {
  fetch(control_offset);
  if (load<u32>(seen_.bytes.data() + control_offset) == ~0U) return State::gone;
  if (seen_.get(hcr.go) || (toggle_ == Toggle::used && seen_.get(hcr.toggle) != last_toggle_))
    return State::busy;
  barrier<Order::owner_before_contents>();
  return State::idle;
}

void CommandRegister::post(Image<Hcr> words) noexcept {
  last_toggle_ = toggle_ == Toggle::used && !last_toggle_;
  words.set(hcr.token, polled_token).set(hcr.go, true).set(hcr.toggle, last_toggle_);
  for (u32 offset = 0; offset < Hcr::size; offset += sizeof(u32)) {
    if (offset == control_offset) barrier<Order::memory_before_register>();
    function_.write32(Hcr::place + offset, load<u32>(words.bytes.data() + offset));
  }
}

u64 CommandRegister::immediate_output() noexcept {
  fetch(hcr.output.offset);
  fetch(hcr.output.offset + sizeof(u32));
  return seen_.get(hcr.output);
}

}  // namespace barehca::common
