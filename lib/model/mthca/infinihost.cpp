#include "lib/model/mthca/infinihost.hpp"

#include "lib/model/mthca/doorbell_pages.hpp"
#include "lib/model/mthca/firmware.hpp"
#include "lib/model/mthca/layout/doorbells.hpp"
#include "lib/model/probe.hpp"

namespace barehca::model::mthca {
namespace {

constexpr Duration reset_time = std::chrono::seconds{1};
constexpr u32 reset_value = 1;
constexpr u32 special_config_start = 0x58;
constexpr u32 special_config_end = 0x60;
constexpr u32 error_type_shift = 24;

/// The registers, and what a reset and a dead firmware do to the rest.
class InfiniHost final : public Card, public Probe {
 public:
  InfiniHost(World& world, Host& host, std::string name, Profile profile, u64 seed)
      : Card{world, host, std::move(name), profile.pci},
        profile_{std::move(profile)},
        random_{seed},
        engine_{*this, *this, profile_.node},
        doorbells_{*this},
        resetting_{firmware_clock(), [] {}} {
    start_firmware();
  }

  [[nodiscard]] u32 port_count() const override { return profile_.node.ports; }
  LinkEnd& port(u32 number) override { return engine_.link_end(number); }

  void inject_catastrophic_error(u8 type) override {
    for (u32& word : error_buffer_) word = static_cast<u32>(random_.next()) | 1;
    error_buffer_[0] = u32{type} << error_type_shift | error_buffer_[0] >> (32 - error_type_shift) | 1;
    firmware_->halt();
    engine_.halt();
  }

  void collect_doorbells(u64 offset, Bytes page) override {
    if (!is_dead() && config().bus_mastering()) mode_registers().collect(offset / page_bytes, page);
  }

 private:
  void start_firmware() { firmware_.emplace(Chip{*this, profile_, random_, engine_}); }
  ModeRegisters& mode_registers() { return firmware_->mode().registers(); }
  [[nodiscard]] bool is_dead() const { return error_buffer_[0] != 0; }

  void reset_function() override {
    firmware_.reset();
    engine_.reset();
    doorbells_.reset();
    resetting_.cancel();
    error_buffer_ = {};
    start_firmware();
  }

  bool accept_config_access(u32 offset, u32 width, bool write) override {
    if (offset + width > special_config_start && offset < special_config_end) {
      report(hca_rules.special_config, "{} offset {:#x}", write ? "wrote" : "read", offset);
      return false;
    }
    // Reads are how a driver finds out that the card is back.
    if (resetting_.pending() && write)
      report(hca_rules.reset_silence, "wrote configuration offset {:#x}", offset);
    return !resetting_.pending();
  }

  u64 read_register(u32 bar, u64 offset, u32 width) override {
    if (bar == register_bar && within(offset, hcr_offset, Hcr::size)) {
      const u32 word = firmware_->command_register().read(offset - hcr_offset, width);
      if (firmware_->hca() == nullptr) doorbells_.check_no_half_waits();  // none can follow CLOSE_HCA
      return word;
    }
    const u64 errors = profile_.registers.error_buffer;
    if (bar == register_bar && width == sizeof(u32) && within(offset, errors, sizeof error_buffer_)) {
      return big_endian(error_buffer_[(offset - errors) / sizeof(u32)]);
    }
    if (const auto value = mode_registers().read(bar, offset, width)) return *value;
    report(hca_rules.unknown_register, "read {} bytes at offset {:#x} of BAR {}", width, offset, bar);
    return random_.next() >> (64 - width * 8);
  }

  void write_register(u32 bar, u64 offset, u32 width, u64 value) override {
    if (bar == uar_bar) {
      if (!is_dead()) doorbells_.write(mode_registers(), offset, width, value);
    } else if ((bar != register_bar || !write_common_register(offset, width, value)) &&
               !mode_registers().write(bar, offset, width, value)) {
      report(hca_rules.unknown_register, "wrote {:#x}, {} bytes, to offset {:#x} of BAR {}", value, width,
             offset, bar);
    }
  }

  /// False unless both modes have the register.
  bool write_common_register(u64 offset, u32 width, u64 value) {
    const u64 clear_interrupt = profile_.registers.clear_interrupt;
    if (within(offset, hcr_offset, Hcr::size)) {
      firmware_->command_register().write(offset - hcr_offset, width, static_cast<u32>(value));
    } else if (offset == reset_offset && width == sizeof(u32) && value == big_endian(reset_value)) {
      doorbells_.check_no_half_waits();
      power_on_reset();
      resetting_.wake_after(reset_time);
    } else if (width >= sizeof(u32) && within(offset, clear_interrupt, sizeof(u64))) {
      if (mask_written(offset - clear_interrupt, value) >> profile_.inta_pin & 1) config().set_intx(false);
    } else {
      return false;
    }
    return true;
  }

  // Only QPs make the engine reach memory or groups, and they exist only while the HCA is open.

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
  DoorbellPages doorbells_;
  FirmwareTimer resetting_;
  std::array<u32, Profile::error_buffer_words> error_buffer_{};
  std::optional<Firmware> firmware_;
};

}  // namespace

std::unique_ptr<Card> make_infinihost(World& world, Host& host, std::string name, Profile profile, u64 seed) {
  return std::make_unique<InfiniHost>(world, host, std::move(name), std::move(profile), seed);
}

}  // namespace barehca::model::mthca
