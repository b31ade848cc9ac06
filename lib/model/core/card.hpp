#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

#include "lib/model/core/command_faults.hpp"
#include "lib/model/core/config_space.hpp"
#include "lib/model/core/firmware_clock.hpp"
#include "lib/model/core/link.hpp"

namespace barehca::model {

/// One PCI function. This class does what every card does alike; a family's front end derives from it.
/// The world and the host must outlive it.
class Card : Immovable {
 public:
  virtual ~Card() = default;

  // For the host. Values are as a little-endian CPU loads and stores them.

  /// `width` is 1, 2 or 4. Going from D3hot to D0 resets the card.
  u32 read_config(u32 offset, u32 width);
  void write_config(u32 offset, u32 width, u32 value);

  /// `width` is 1, 2, 4 or 8.
  u64 read_bar(u32 bar, u64 offset, u32 width);
  void write_bar(u32 bar, u64 offset, u32 width, u64 value);

  /// `page` is plain memory that stood in for the 4 KiB at `offset` of BAR 2. The card acts on the doorbells
  /// that survived there, clears them, and recovers those that were overwritten from their records.
  virtual void collect_doorbells(u64 /*offset*/, Bytes /*page*/) {}

  /// As at power-on, or a reset of the bus. It also brings back a card that was removed.
  void power_on_reset();

  [[nodiscard]] virtual u32 port_count() const = 0;

  /// For a Cable. Ports count from 1.
  virtual LinkEnd& port(u32 number) = 0;

  [[nodiscard]] const std::string& name() const { return name_; }
  World& world() { return world_; }
  ConfigSpace& config() { return config_; }
  FirmwareClock& firmware_clock() { return firmware_clock_; }

  // For tests.

  CommandFaults& command_faults() { return command_faults_; }

  /// The firmware dies: it fills the error buffer, finishes no command and moves no more data.
  virtual void inject_catastrophic_error(u8 type) = 0;

  /// The card is pulled out: reads give all ones, writes vanish, its links drop and it reaches no memory.
  void remove();

  // For front ends and the transport engine.

  /// Names, while it lives, what the card is working on, for reports: Cause{card, "SW2HW_CQ", cqn}.
  class Cause : Immovable {
   public:
    /// `what` must outlive this object.
    Cause(Card& card, std::string_view what, std::optional<u64> number = {})
        : card_{card},
          outer_what_{std::exchange(card.cause_, what)},
          outer_number_{std::exchange(card.cause_number_, number)} {}

    ~Cause() {
      card_.cause_ = outer_what_;
      card_.cause_number_ = outer_number_;
    }

   private:
    Card& card_;
    std::string_view outer_what_;
    std::optional<u64> outer_number_;
  };

  /// The message says what the driver did; the rule says what was expected.
  template <class... Args>
  void report(const Rule& rule, fmt::format_string<Args...> done, Args&&... arguments) {
    report_formatted(rule, done, fmt::make_format_args(arguments...));
  }

  /// Host::translate() behind the checks of bus mastering and the IOMMU. A refusal has been reported.
  /// `length` is not zero.
  Bytes dma_piece(u64 iova, u64 length, Direction direction);

  /// False after a fault, which has been reported. Reading one aligned word of 4 or 8 bytes is an acquiring
  /// load, and writing one, or a single byte, is a releasing store: use that for counters and owner bits.
  bool dma_read(u64 iova, Bytes into);
  bool dma_write(u64 iova, ConstBytes from);

 protected:
  Card(World& world, Host& host, std::string name, PciProfile profile);

  /// Accesses that are inside a BAR, aligned, decoded, and not for the MSI-X table.
  virtual u64 read_register(u32 bar, u64 offset, u32 width) = 0;
  virtual void write_register(u32 bar, u64 offset, u32 width, u64 value) = 0;

  /// Forgets everything that firmware knew and closes the ports, touching no host memory.
  /// Called for a power-on reset, a power-state reset and removal.
  virtual void reset_function() = 0;

  /// Sees each configuration access first. False means no answer: all ones, or a write that is lost.
  virtual bool accept_config_access(u32 /*offset*/, u32 /*width*/, bool /*write*/) { return true; }

 private:
  void report_formatted(const Rule& rule, fmt::string_view done, fmt::format_args arguments);
  bool decodes(u32 bar, u64 offset, u32 width);

  World& world_;
  Host& host_;
  std::string name_;
  ConfigSpace config_;
  FirmwareClock firmware_clock_;
  CommandFaults command_faults_;
  std::string_view cause_;
  std::optional<u64> cause_number_;
  bool removed_ = false;
};

}  // namespace barehca::model
