#include "lib/model/mlx4/connectx.hpp"

#include "lib/model/mlx4/doorbell_pages.hpp"
#include "lib/model/mlx4/firmware.hpp"
#include "lib/model/mlx4/semaphores.hpp"
#include "lib/model/probe.hpp"

namespace barehca::model::mlx4 {
namespace {

constexpr Duration reset_time = std::chrono::seconds{1};
constexpr u32 reset_value = 1;
constexpr u32 special_config_start = 0x58;
constexpr u32 special_config_end = 0x60;
constexpr u32 power_control = 4;  // within its capability
constexpr u32 error_type_shift = 24;

bool within(u64 offset, u64 start, u64 bytes) { return offset - start < bytes; }

/// The registers, and what a reset and a dead firmware do to the rest.
class ConnectX final : public Card, public Probe {
 public:
  ConnectX(World& world, Host& host, std::string name, Profile profile, u64 seed)
      : Card{world, host, std::move(name), profile.pci},
        profile_{std::move(profile)},
        random_{seed},
        engine_{*this, *this, profile_.node},
        semaphores_{*this, random_},
        doorbells_{*this},
        resetting_{firmware_clock(), [] {}} {
    start_firmware();
  }

  [[nodiscard]] u32 port_count() const override { return Profile::ports; }
  LinkEnd& port(u32 number) override { return engine_.link_end(number); }

  void inject_catastrophic_error(u8 type) override {
    for (u32& word : error_buffer_) word = static_cast<u32>(random_.next()) | 1;
    error_buffer_[0] = u32{type} << error_type_shift | error_buffer_[0] >> (32 - error_type_shift) | 1;
    firmware_->halt();
    engine_.halt();
  }

  void collect_doorbells(u64 offset, Bytes page) override {
    if (is_dead() || !config().bus_mastering()) return;
    doorbells_.collect(firmware_->hca(), offset / page_bytes, page);
  }

 private:
  void start_firmware() { firmware_ = std::make_unique<Firmware>(Chip{*this, profile_, random_, engine_}); }
  [[nodiscard]] bool is_dead() const { return error_buffer_[0] != 0; }

  void reset_function() override {
    firmware_.reset();
    engine_.reset();
    semaphores_.reset(std::exchange(reset_keeps_owner_, false));
    doorbells_.reset();
    resetting_.cancel();
    error_buffer_ = {};
    start_firmware();
  }

  void reset_by_register() {
    semaphores_.check_reset();
    doorbells_.check_none_waits();
    reset_keeps_owner_ = true;
    power_on_reset();
    resetting_.wake_after(reset_time);
  }

  bool accept_config_access(u32 offset, u32 width, bool write) override {
    reset_keeps_owner_ =
        write && !config().powered() && config().find(Capability::power) == offset - power_control;
    if (offset + width > special_config_start && offset < special_config_end) {
      report(hca_rules.special_config, "{} offset {:#x}", write ? "wrote" : "read", offset);
      return false;
    }
    // Reads are how a driver finds out that the card is back.
    if (resetting_.pending() && write) {
      report(hca_rules.reset_silence, "wrote configuration offset {:#x}", offset);
    }
    return !resetting_.pending();
  }

  bool has_registers(u64 offset) {
    if (profile_.is_virtual()) report(rules.virtual_function, "accessed offset {:#x}", offset);
    semaphores_.check_register_access(offset);
    return !profile_.is_virtual();
  }

  u64 read_register(u32 bar, u64 offset, u32 width) override {
    if (!has_registers(offset)) return ~u64{0};
    if (bar == register_bar && within(offset, hcr_offset, Hcr::size)) {
      const u32 word = firmware_->command_register().read(offset - hcr_offset, width);
      if (firmware_->hca() == nullptr) doorbells_.check_none_waits();  // none can follow CLOSE_HCA
      return word;
    }
    if (const auto word = width == sizeof(u32) ? read_word(bar, offset) : std::nullopt) return *word;
    report(hca_rules.unknown_register, "read {} bytes at offset {:#x} of BAR {}", width, offset, bar);
    return random_.next();
  }

  std::optional<u32> read_word(u32 bar, u64 offset) {
    if (const Register errors = profile_.error_buffer;
        bar == errors.bar && within(offset, errors.offset, sizeof error_buffer_)) {
      return big_endian(error_buffer_[(offset - errors.offset) / sizeof(u32)]);
    }
    if (bar == register_bar && offset == ownership_offset) return semaphores_.read_ownership();
    if (bar == register_bar && offset == flash_semaphore_offset) return semaphores_.read_flash();
    return {};
  }

  void write_register(u32 bar, u64 offset, u32 width, u64 value) override {
    if (has_registers(offset) && !write_known_register(bar, offset, width, value)) {
      report(hca_rules.unknown_register, "wrote {:#x}, {} bytes, to offset {:#x} of BAR {}", value, width,
             offset, bar);
    }
  }

  bool write_known_register(u32 bar, u64 offset, u32 width, u64 value) {
    if (const Register clear = profile_.clear_interrupt;
        bar == clear.bar && within(offset, clear.offset, sizeof(u64)) && width >= sizeof(u32)) {
      const u64 pins = big_endian(value << (offset - clear.offset) * 8);
      if (pins >> profile_.inta_pin & 1) config().set_intx(false);
      return true;
    }
    if (bar == uar_bar) return is_dead() || doorbells_.write(firmware_->hca(), offset, width, value);
    if (within(offset, hcr_offset, Hcr::size)) {
      semaphores_.check_command();
      firmware_->command_register().write(offset - hcr_offset, width, static_cast<u32>(value));
      return true;
    }
    return width == sizeof(u32) && write_word(offset, big_endian(static_cast<u32>(value)));
  }

  bool write_word(u64 offset, u32 value) {
    if (offset == reset_offset && value == reset_value) {
      reset_by_register();
    } else if (offset == ownership_offset && value == 0) {
      semaphores_.release_ownership();
    } else if (offset == flash_semaphore_offset && value == 0) {
      semaphores_.release_flash();
    } else {
      return false;
    }
    return true;
  }

  // Only QPs make the engine reach memory, and they exist only while the HCA is open.
  Bytes reach(const transport::MemoryAccess& access) override {
    return firmware_->hca()->regions.reach(access);
  }

  void multicast_members(const wire::Gid& group, std::vector<u32>& qpns) override {
    if (const Hca* hca = firmware_->hca()) hca->multicast.append_members(group, qpns);
  }

  void port_changed(u32 number, bool active) override {
    Hca* hca = firmware_->hca();
    if (hca == nullptr || is_dead()) return;
    Image<Eqe> event = hca->events.blank(EventType::port_change);
    hca->events.post_late(
        event.set(eqe.port, number).set(eqe.subtype, active ? Eqe::port_active : Eqe::port_down));
  }

  std::vector<Probe::Region> regions() override { return firmware_->hca()->regions.list(); }
  void skip_completions(u32 cqn, u32 count) override { firmware_->hca()->cqs.get(cqn)->skip(count); }

  void skip_events(u32 count) override {
    firmware_->hca()->events.for_each([&](EventQueue& queue) { queue.skip(count); });
  }

  Profile profile_;
  Random random_;
  transport::Engine engine_;
  Semaphores semaphores_;
  DoorbellPages doorbells_;
  FirmwareTimer resetting_;
  std::array<u32, Profile::error_buffer_words> error_buffer_{};
  std::unique_ptr<Firmware> firmware_;

  // Ownership outlasts the reset register, which the owner writes, and a change of power state, which may
  // not reset a real card at all. Only power-on and a reset of the bus free it.
  bool reset_keeps_owner_ = false;
};

}  // namespace

std::unique_ptr<Card> make_connectx(World& world, Host& host, std::string name, Profile profile, u64 seed) {
  return std::make_unique<ConnectX>(world, host, std::move(name), std::move(profile), seed);
}

}  // namespace barehca::model::mlx4
