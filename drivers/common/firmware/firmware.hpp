// Runs firmware commands, and stops the card when it can no longer be trusted with memory.
#pragma once

#include <atomic>
#include <barehca/device_info.hpp>
#include <mutex>

#include "drivers/common/firmware/command_register.hpp"
#include "drivers/common/firmware/config_space.hpp"
#include "lib/base/log.hpp"
#include "lib/memory/dma_space.hpp"
#include "lib/provider/adapter.hpp"

namespace barehca::common {

inline constexpr u32 mailbox_bytes = 4096;

/// What goes into or comes out of a mailbox, and how the command trace shows it.
template <class Span>
struct Mailbox {
  using Describe = std::string (*)(ConstBytes);

  Mailbox() = default;
  Mailbox(Span contents, Describe how) : bytes{contents}, describe{how} {}

  template <class Block>
  Mailbox(Image<Block>& image) : Mailbox{image.bytes, describe_block<Block>} {}

  template <class Block>
  Mailbox(const Image<Block>& image) : Mailbox{image.bytes, describe_block<Block>} {}

  Span bytes;
  Describe describe = nullptr;

 private:
  template <class Block>
  static std::string describe_block(ConstBytes block) {
    std::string text = describe_fields(fields_of<Block>(), block.data());
    if constexpr (requires { Block::describe_parts(block); }) text += Block::describe_parts(block);
    return text;
  }
};

enum class Output : u8 { none, immediate, discarded_mailbox };

struct Command {
  Opcode opcode;
  u32 modifier = 0;
  u8 opcode_modifier = 0;
  u64 immediate = 0;  ///< Sent unless there is an input mailbox.
  Mailbox<ConstBytes> input;
  Mailbox<Bytes> output;
  Output other_output = Output::none;
};

/// A command that takes a context back from the card, which insists on returning it.
inline Command take_back(Opcode opcode, u32 number) {
  return {.opcode = opcode, .modifier = number, .other_output = Output::discarded_mailbox};
}

struct Answer {
  FwStatus status;
  u64 immediate;
};

/// Of a fixed size, since stopping must work with no memory to spare.
using StopReason = std::array<char, provider::longest_failure + 1>;

/// Safe from any thread. The card must be Started before the first command.
class Firmware : Immovable {
 public:
  Firmware(pci::Function& function, memory::DmaSpace& dma, const DeviceOptions& options,
           Toggle toggle = Toggle::unused);

  /// Throws if the firmware refuses. Returns the immediate output.
  u64 run(const Command& command);

  /// Throws only if there is no answer, in which case the card is stopped.
  Answer submit(const Command& command);

  /// The Error that run() throws, with another remedy if one is given.
  [[noreturn]] void refuse(const Command& command, FwStatus status, std::string_view remedy = {}) const;

  /// For a command that takes memory back from the card. If it fails, the card is stopped instead.
  void undo(const Command& command) noexcept;

  /// For a command whose outcome changes nothing. A refusal is only logged.
  void attempt(const Command& command) noexcept;

  /// Takes away the card's access to all memory, for good. The first reason is kept.
  void stop(std::string_view reason) noexcept;
  [[nodiscard]] bool stopped() const noexcept { return stopped_; }

  /// Where the firmware says it will report a catastrophic error. Call it before other threads start.
  void watch_error_buffer(pci::Register at, u32 words) noexcept;

  /// Reads that buffer, and stops the card if it has failed. False if it is stopped, for whatever reason.
  bool is_healthy() noexcept;

  /// Once it is: an Error's message.
  [[nodiscard]] const char* why_stopped() const noexcept { return failure_.data(); }

  /// ICM tables report here what they map and unmap.
  std::atomic<u64>& context_bytes() noexcept { return context_bytes_; }

  /// Fills in that, and the two command counts.
  void count_into(DeviceUsage& usage) const noexcept;

  [[nodiscard]] const Log& log() const noexcept { return log_; }
  [[nodiscard]] pci::Function& function() const noexcept { return function_; }
  [[nodiscard]] memory::DmaSpace& dma() const noexcept { return dma_; }

 private:
  Image<Hcr> prepare(const Command& command);
  void wait_until_idle(const Command& command);
  [[noreturn]] void fail_stopped(const Command& command) const;
  void trace(const Command& command, Answer answer) const noexcept;

  pci::Function& function_;
  memory::DmaSpace& dma_;
  Log log_;
  Duration timeout_;
  bool tracing_;
  pci::Register error_buffer_{};
  u32 error_words_ = 0;

  std::mutex command_mutex_;
  CommandRegister register_;
  bool known_idle_ = false;
  std::unique_ptr<memory::Buffer> mailboxes_;  // input, then output
  std::atomic<u64> context_bytes_ = 0;
  std::atomic<u64> commands_ = 0;
  std::atomic<u64> management_commands_ = 0;

  std::mutex stop_mutex_;
  std::atomic<bool> stopped_ = false;
  StopReason stop_reason_{};  // these two are written once, before stopped_
  StopReason failure_{};
};

/// The card is freshly reset, and may reach memory while this lives.
class Started : Immovable {
 public:
  explicit Started(Firmware& firmware, BeforeReset before_reset = nullptr);
  ~Started();

 private:
  Firmware& firmware_;
  BeforeReset before_reset_;
};

/// A firmware state that is left, by the given command, when this is destroyed. Declare it after the
/// memory that the state lends to the card.
class Entered : Immovable {
 public:
  Entered(Firmware& firmware, const Command& enter, const Command& leave)
      : firmware_{firmware}, leave_{leave} {
    firmware.run(enter);
  }

  /// For a state that was entered just now.
  Entered(Firmware& firmware, const Command& leave) noexcept : firmware_{firmware}, leave_{leave} {}

  ~Entered() { firmware_.undo(leave_); }

 private:
  Firmware& firmware_;
  Command leave_;
};

}  // namespace barehca::common
