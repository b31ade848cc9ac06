#include "drivers/common/firmware/firmware.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"

namespace barehca::common {
namespace {

using namespace std::chrono_literals;

constexpr Duration first_pause = 1us;
constexpr Duration longest_pause = 1ms;
constexpr Duration health_interval = 100ms;
constexpr Duration longest_timeout = 24h;

constexpr const char* gone = "it no longer answers on the PCI bus";
constexpr const char* reopen = "close the device and open it again";
constexpr const char* report =
    "close the device and open it again; if it recurs, report it with a command trace (--trace)";

struct Meaning {
  FwStatus status;
  std::errc code;
  const char* text;
  const char* remedy = report;
};

constexpr std::array meanings{
    Meaning{FwStatus::internal_error, std::errc::io_error, "internal error"},
    Meaning{FwStatus::bad_opcode, std::errc::operation_not_supported, "not supported",
            "update the card's firmware"},
    Meaning{FwStatus::bad_parameter, std::errc::invalid_argument, "bad parameter"},
    Meaning{FwStatus::bad_system_state, std::errc::io_error, "the card is not in the right state"},
    Meaning{FwStatus::bad_resource, std::errc::io_error, "reserved or unallocated object"},
    Meaning{FwStatus::resource_busy, std::errc::device_or_resource_busy, "object is busy", "try again"},
    Meaning{FwStatus::memory_error, std::errc::io_error, "error in the card's memory",
            "reseat or replace the card"},
    Meaning{FwStatus::over_limit, std::errc::not_enough_memory, "past the card's limits",
            "ask for less, or use a smaller Profile"},
    Meaning{FwStatus::bad_resource_state, std::errc::io_error, "object is not in the right state"},
    Meaning{FwStatus::bad_index, std::errc::io_error, "index out of range"},
    Meaning{FwStatus::bad_flash, std::errc::io_error, "corrupt firmware image",
            "burn the firmware again with mstflint"},
    Meaning{FwStatus::bad_qp_state, std::errc::state_not_recoverable, "the QP is in another state",
            "query its state first"},
    Meaning{FwStatus::too_many_entries, std::errc::invalid_argument,
            "more completions are waiting than would fit", "poll them first"},
};

Meaning meaning_of(FwStatus status) {
  const auto* found = std::ranges::find(meanings, status, &Meaning::status);
  return found != meanings.end() ? *found : Meaning{status, std::errc::io_error, "unknown status"};
}

const char* catastrophe_kind(u32 first_word) {
  switch (first_word >> 24) {
    case 0:
      return "internal error";
    case 3:
      return "bus error";
    case 4:
      return "error in its own memory";
    case 5:
      return "parity error";
    default:
      return "unknown kind";
  }
}

/// The answer to a query word by word, since a card may set fields that the driver has no name for.
std::string raw_answer(const Command& command) {
  if (!std::string_view{command.opcode.name}.starts_with("QUERY_")) return {};
  const ConstBytes bytes = command.output.bytes;
  std::string words;
  for (std::size_t at = 0; at + sizeof(u32) <= bytes.size(); at += sizeof(u32)) {
    words += fmt::format(" {:08x}", load_be<u32>(&bytes[at]));
  }
  return " raw" + words;
}

template <class... Args>
StopReason reason_from(fmt::format_string<Args...> format, Args&&... arguments) noexcept {
  StopReason text{};
  fmt::format_to_n(text.data(), text.size() - 1, format, std::forward<Args>(arguments)...);
  return text;
}

}  // namespace

Firmware::Firmware(pci::Function& function, memory::DmaSpace& dma, const DeviceOptions& options,
                   Toggle toggle)
    : function_{function},
      dma_{dma},
      log_{function.name(), options.log},
      timeout_{std::min<Duration>(options.command_timeout, longest_timeout)},
      tracing_{options.trace_commands},
      register_{function, toggle},
      mailboxes_{dma.allocate(2 * mailbox_bytes)} {}

u64 Firmware::run(const Command& command) {
  const Answer answer = submit(command);
  if (answer.status != FwStatus::ok) refuse(command, answer.status);
  return answer.immediate;
}

void Firmware::refuse(const Command& command, FwStatus status, std::string_view remedy) const {
  const Meaning meaning = meaning_of(status);
  throw Error{meaning.code,
              fmt::format("{}: the firmware refused {} (modifier {:#x}) with status {:#04x}, {}; {}",
                          function_.name(), command.opcode.name, command.modifier, value_of(status),
                          meaning.text, remedy.empty() ? meaning.remedy : remedy),
              value_of(status)};
}

Answer Firmware::submit(const Command& command) {
  const std::scoped_lock lock{command_mutex_};
  if (stopped_) fail_stopped(command);
  if (!known_idle_) wait_until_idle(command);
  ++(command.opcode.code == op::mad_ifc.code ? management_commands_ : commands_);
  register_.post(prepare(command));
  wait_until_idle(command);
  known_idle_ = true;

  Answer answer{register_.status(), 0};
  if (answer.status == FwStatus::ok) {
    if (command.other_output == Output::immediate) answer.immediate = register_.immediate_output();
    std::copy_n(mailboxes_->data() + mailbox_bytes, command.output.bytes.size(),
                command.output.bytes.begin());
  }
  if (tracing_) trace(command, answer);
  return answer;
}

Image<Hcr> Firmware::prepare(const Command& command) {
  Image<Hcr> words;
  words.set(hcr.opcode, command.opcode.code).set(hcr.opcode_modifier, command.opcode_modifier);
  words.set(hcr.modifier, command.modifier).set(hcr.input, command.immediate);
  if (const ConstBytes input = command.input.bytes; !input.empty()) {
    std::fill(std::ranges::copy(input, mailboxes_->data()).out, mailboxes_->data() + mailbox_bytes, 0);
    words.set(hcr.input, value_of(mailboxes_->iova()));
  }
  if (!command.output.bytes.empty() || command.other_output == Output::discarded_mailbox) {
    words.set(hcr.output, value_of(mailboxes_->iova() + mailbox_bytes));
  }
  return words;
}

// A command that timed out may still run and write its mailbox, so every way out but success stops the card.
void Firmware::wait_until_idle(const Command& command) {
  Clock& clock = function_.clock();
  const Instant start = clock.now();
  Instant next_health_check = start + health_interval;
  for (Duration pause = first_pause; !stopped_; pause = std::min(2 * pause, longest_pause)) {
    const Instant now = clock.now();
    const CommandRegister::State state = register_.poll();
    if (state == CommandRegister::State::idle) return;
    if (state == CommandRegister::State::gone) {
      stop(gone);
    } else if (now - start >= timeout_) {
      stop(
          reason_from("the firmware did not finish {} in {} ms", command.opcode.name, timeout_ / 1ms).data());
    } else if (now >= next_health_check) {
      is_healthy();
      next_health_check = now + health_interval;
    } else {
      clock.wait_for_card(pause);
    }
  }
  fail_stopped(command);
}

void Firmware::fail_stopped(const Command& command) const {
  fail(std::errc::io_error, "{}: {} failed, as the card was stopped because {}; {}", function_.name(),
       command.opcode.name, stop_reason_.data(), reopen);
}

void Firmware::undo(const Command& command) noexcept {
  if (stopped_) return;
  try {
    if (const FwStatus status = submit(command).status; status != FwStatus::ok) {
      stop(reason_from("the firmware refused {} with status {:#04x}", command.opcode.name, value_of(status))
               .data());
    }
  } catch (const std::exception& error) {
    stop(error.what());
  }
}

void Firmware::attempt(const Command& command) noexcept {
  if (stopped_) return;
  try {
    if (const FwStatus status = submit(command).status; status != FwStatus::ok) {
      log_(LogLevel::warning, "the firmware refused {} with status {:#04x}; going on without it",
           command.opcode.name, value_of(status));
    }
  } catch (const std::exception& error) {
    stop(error.what());
  }
}

void Firmware::stop(std::string_view reason) noexcept {
  const std::scoped_lock lock{stop_mutex_};
  if (stopped_) return;
  set_bus_mastering(function_, false);
  reason.copy(stop_reason_.data(), stop_reason_.size() - 1);
  failure_ = reason_from("{}: the card was stopped because {}; {}", function_.name(), reason, reopen);
  stopped_ = true;
  log_(LogLevel::error, "the card was stopped because {}; {}", reason, reopen);
}

void Firmware::watch_error_buffer(pci::Register at, u32 words) noexcept {
  error_buffer_ = at;
  error_words_ = words;
}

bool Firmware::is_healthy() noexcept {
  if (error_words_ == 0 && !stopped_ && !answers(function_)) stop(gone);
  for (u32 word = 0; word < error_words_ && !stopped_; ++word) {
    if (function_.read32(error_buffer_ + word * sizeof(u32)) == 0) continue;
    const u32 first = big_endian(function_.read32(error_buffer_));
    const StopReason catastrophe =
        reason_from("it reported a catastrophic error ({}, {:#010x})", catastrophe_kind(first), first);
    stop(first == ~0U ? gone : catastrophe.data());
  }
  return !stopped_;
}

void Firmware::count_into(DeviceUsage& usage) const noexcept {
  usage.context_bytes = context_bytes_;
  usage.commands = commands_;
  usage.management_commands = management_commands_;
}

// The command has run, so its caller must learn of that even if the line cannot be made.
void Firmware::trace(const Command& command, Answer answer) const noexcept try {
  std::string line = fmt::format("{} modifier={:#x}", command.opcode.name, command.modifier);
  if (command.opcode_modifier != 0) line += fmt::format(" opcode_modifier={:#x}", command.opcode_modifier);
  if (command.immediate != 0) line += fmt::format(" input={:#x}", command.immediate);
  if (command.input.describe != nullptr)
    line += fmt::format(" {{{}}}", command.input.describe(command.input.bytes));
  if (answer.status != FwStatus::ok) {
    line += fmt::format(" -> status {:#04x}", value_of(answer.status));
  } else if (command.other_output == Output::immediate) {
    line += fmt::format(" -> ok {:#x}", answer.immediate);
  } else if (command.output.describe != nullptr) {
    line +=
        fmt::format(" -> ok {{{}}}{}", command.output.describe(command.output.bytes), raw_answer(command));
  } else {
    line += " -> ok";
  }
  log_(LogLevel::trace, "{}", line);
} catch (const std::bad_alloc&) {
  log_(LogLevel::trace, "{} -> lost, for lack of memory", command.opcode.name);
}

Started::Started(Firmware& firmware, BeforeReset before_reset)
    : firmware_{firmware}, before_reset_{before_reset} {
  reset_card(firmware.function(), before_reset);
  set_bus_mastering(firmware.function(), true);
}

Started::~Started() {
  set_bus_mastering(firmware_.function(), false);
  if (!firmware_.stopped()) return;
  // Its firmware was never shut down, and still holds the addresses of memory that is gone.
  try {
    reset_card(firmware_.function(), before_reset_);
  } catch (const std::exception& error) {
    firmware_.log()(LogLevel::warning, "the stopped card could not be reset: {}", error.what());
  }
}

}  // namespace barehca::common
