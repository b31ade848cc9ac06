#pragma once

#include <barehca/types.hpp>
#include <functional>
#include <string>
#include <string_view>

namespace barehca {

/// The least that the card's tables must hold; 0 takes the default. Tables get their memory on demand,
/// so a large profile costs little. DeviceInfo::limits has what was granted.
struct Profile {
  std::uint32_t queue_pairs = 0;
  std::uint32_t completion_queues = 0;
  std::uint32_t shared_receive_queues = 0;
  std::uint32_t regions = 0;
  std::uint32_t translation_entries = 0;
  std::uint32_t multicast_groups = 0;
  std::uint32_t responder_depth = 0;  ///< Reads and atomics that a peer may have in flight on one QP.
};

/// Where the driver's own DMA memory comes from.
enum class Pages : std::uint8_t {
  automatic,  ///< DPDK's EAL if the program has started one; else hugepages if any are free; else ordinary.
  huge,       ///< The same, but fail rather than use ordinary pages.
  ordinary,
};

enum class Progress : std::uint8_t {
  thread,  ///< A thread of the library answers management packets and ARP, and collects events.
  manual,  ///< The program calls Device::progress() every few milliseconds. The library's waits call it too.
};

enum class LogLevel : std::uint8_t { error, warning, info, trace };

struct DeviceOptions {
  Profile profile;
  Pages pages = Pages::automatic;
  Progress progress = Progress::thread;

  /// Bring up a port that is cabled to another card or to a lone switch, if no other subnet manager has.
  bool subnet_manager = true;

  /// What the fabric's tools show as the node's name: at most 63 bytes. Empty leaves the firmware's.
  std::string description;

  /// Use the CPU's vector instructions for bursts, where it has them.
  bool vector_code = true;

  /// Traffic can starve the firmware for far longer than its commands are documented to take.
  Timeout command_timeout = std::chrono::seconds{60};

  /// Log every firmware command and its answer, decoded by field, at LogLevel::trace.
  bool trace_commands = false;

  /// Gets one line at a time, from any thread. It must not throw, nor call into the library.
  std::function<void(LogLevel, std::string_view)> log;
};

}  // namespace barehca
