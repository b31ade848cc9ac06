#include "lib/model/mlx4/semaphores.hpp"

#include "lib/model/mlx4/rules.hpp"

namespace barehca::model::mlx4 {
namespace {

constexpr Duration release_time = std::chrono::seconds{1};
constexpr u32 taken = big_endian(1U);
constexpr u32 most_busy_reads = 2;

}  // namespace

Semaphores::Semaphores(Card& card, Random& random) : card_{card}, random_{random} { reset(false); }

u32 Semaphores::read_ownership() { return std::exchange(owned_, true) ? taken : 0; }

void Semaphores::release_ownership() {
  owned_ = false;
  quiet_until_ = card_.firmware_clock().now() + release_time;
}

u32 Semaphores::read_flash() {
  if (flash_busy_reads_ == 0) return std::exchange(flash_taken_, true) ? taken : 0;
  --flash_busy_reads_;
  return taken;
}

void Semaphores::release_flash() { flash_taken_ = false; }

void Semaphores::check_register_access(u64 offset) {
  if (card_.firmware_clock().now() < quiet_until_)
    card_.report(rules.ownership_release, "accessed offset {:#x}", offset);
}

void Semaphores::check_command() {
  if (!owned_ && !std::exchange(warned_unowned_, true)) card_.report(rules.ownership, "left it free");
}

void Semaphores::check_reset() {
  check_command();
  if (!flash_taken_) card_.report(rules.flash_semaphore, "reset the card without it");
}

void Semaphores::reset(bool keep_owner) {
  quiet_until_ = Instant::min();
  owned_ = owned_ && keep_owner;
  warned_unowned_ = false;
  flash_taken_ = false;
  flash_busy_reads_ = 1 + random_.below(most_busy_reads);
}

}  // namespace barehca::model::mlx4
