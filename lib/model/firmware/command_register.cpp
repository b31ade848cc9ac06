#include "lib/model/firmware/command_register.hpp"

namespace barehca::model {
namespace {

constexpr u64 control_offset = hcr.go.offset;
constexpr u32 parameter_words = (1U << control_offset / sizeof(u32)) - 1;

// A quick command ends after a random time or a random number of polls, whichever comes first.
constexpr u64 longest_quick_command_ns = 20'000;
constexpr u32 most_busy_polls = 3;

}  // namespace

CommandRegister::CommandRegister(Card& card, Random& random, CommandHandler& handler, u32 max_outstanding)
    : card_{card},
      random_{random},
      handler_{handler},
      max_outstanding_{max_outstanding},
      timer_{card.firmware_clock(), [this] { advance(); }} {}

bool CommandRegister::check_width(u64 offset, u32 width) {
  if (width != sizeof(u32)) {
    card_.report(firmware_rules.hcr_width, "accessed {} bytes at offset {:#x} of the HCR", width, offset);
  }
  return width == sizeof(u32);
}

u32 CommandRegister::read(u64 offset, u32 width) {
  if (!check_width(offset, width)) return ~0U;
  if (offset == control_offset && words_.get(hcr.go) && !halted_ && !jobs_.empty()) {
    u32& polls_left = jobs_.front().polls_left;
    if (polls_left == 1) {
      advance();
    } else if (polls_left > 1) {
      --polls_left;
    }
  }
  return load<u32>(&words_.bytes[offset]);
}

void CommandRegister::write(u64 offset, u32 width, u32 value) {
  if (!check_width(offset, width)) return;
  if (words_.get(hcr.go)) {
    card_.report(firmware_rules.hcr_busy, "wrote word {:#x} while {} ran", offset,
                 handler_.traits(words_.get(hcr.opcode)).name);
    return;
  }
  store(&words_.bytes[offset], value);
  written_words_ |= 1U << offset / sizeof(u32);
  if (words_.get(hcr.go)) post();
}

void CommandRegister::halt() {
  halted_ = true;
  timer_.cancel();
}

void CommandRegister::post() {
  Job job{.command{card_, words_},
          .traits = handler_.traits(words_.get(hcr.opcode)),
          .had_bus_mastering = card_.config().bus_mastering()};
  const Card::Cause cause{card_, job.traits.name, job.command.modifier};
  if (const u32 stale = parameter_words & ~std::exchange(written_words_, 0); stale != 0) {
    card_.report(firmware_rules.hcr_stale, "did not write word {:#x}", std::countr_zero(stale) * sizeof(u32));
  }
  if (words_.get(hcr.toggle)) card_.report(firmware_rules.hcr_toggle, "set bit 21");
  show_junk();
  if (halted_) return;
  if (jobs_.size() >= max_outstanding_) {
    card_.report(firmware_rules.command_event, "posted it with {} commands outstanding", jobs_.size());
    return;
  }

  if (const auto fault = card_.command_faults().on_command(job.command.opcode)) {
    job.traits.before += fault->delay;
    if (fault->status) job.status = Status{*fault->status};
  }
  try {
    if (job.traits.has_input_mailbox) job.command.fetch_mailbox();
  } catch (const Refusal& refusal) {
    job.status = refusal.status;
  }
  if (job.command.wants_event) words_.set(hcr.go, false);  // accepted, not finished
  jobs_.push_back(std::move(job));
  if (jobs_.size() == 1) start_next();
}

void CommandRegister::start_next() {
  Job& job = jobs_.front();
  if (job.traits.before != Duration{}) return timer_.wake_after(job.traits.before);
  job.polls_left = 2 + random_.below(most_busy_polls);
  timer_.wake_after(Duration{1 + random_.below(longest_quick_command_ns)});
}

void CommandRegister::advance() {
  timer_.cancel();
  Job& job = jobs_.front();
  const Card::Cause cause{card_, job.traits.name, job.command.modifier};
  if (!job.executed) {
    execute(job);
    if (job.traits.after != Duration{}) return timer_.wake_after(job.traits.after);
  }
  finish();
}

void CommandRegister::execute(Job& job) {
  job.executed = true;
  job.polls_left = 0;
  // Cutting a late command off from memory is the right answer to a timeout, and no fault.
  if (job.had_bus_mastering && !card_.config().bus_mastering()) job.status = Status::internal_error;
  if (job.status) return;
  try {
    if (job.traits.has_input_mailbox) job.command.fetch_mailbox();
    handler_.execute(job.command);
    job.status = Status::ok;
  } catch (const Refusal& refusal) {
    job.status = refusal.status;
  }
}

void CommandRegister::finish() {
  const Job job = std::move(jobs_.front());
  jobs_.pop_front();
  if (!job.command.wants_event) {
    words_.set(hcr.output, job.command.output).set(hcr.status, *job.status).set(hcr.go, false);
  } else if (!handler_.post_command_event(job.command, *job.status)) {
    card_.report(firmware_rules.command_event, "asked for an event, but no EQ takes command events");
  }
  if (!jobs_.empty()) start_next();
}

void CommandRegister::show_junk() {
  words_.set(hcr.output, random_.next()).set(hcr.status, static_cast<Status>(random_.next()));
}

}  // namespace barehca::model
