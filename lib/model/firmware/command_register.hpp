#pragma once

#include <deque>

#include "lib/model/firmware/command.hpp"

namespace barehca::model {

/// What the command register must know of a command before it runs.
struct CommandTraits {
  std::string_view name;
  bool has_input_mailbox = false;
  Duration before{};  // until it takes effect; zero for one that ends within a few polls
  Duration after{};   // from then until the driver is told
};

/// A family's firmware.
class CommandHandler : Immovable {
 public:
  [[nodiscard]] virtual CommandTraits traits(u16 opcode) const = 0;

  /// Throws Refusal for any status but success.
  virtual void execute(Command& command) = 0;

  /// False if no EQ takes command events.
  virtual bool post_command_event(const Command& command, Status status) = 0;

 protected:
  ~CommandHandler() = default;
};

/// The HCR and the queue behind it. Commands run one at a time, in order, and take time.
class CommandRegister : Immovable {
 public:
  CommandRegister(Card& card, Random& random, CommandHandler& handler, u32 max_outstanding);

  /// `offset` is within the register.
  u32 read(u64 offset, u32 width);
  void write(u64 offset, u32 width, u32 value);

  /// From now on no command ends.
  void halt();

 private:
  struct Job {
    Command command;
    CommandTraits traits;
    std::optional<Status> status;  // known once it has run, or is not going to
    bool had_bus_mastering;
    u32 polls_left = 0;
    bool executed = false;
  };

  bool check_width(u64 offset, u32 width);
  void post();
  void start_next();
  void advance();
  void execute(Job& job);
  void finish();
  void show_junk();

  Card& card_;
  Random& random_;
  CommandHandler& handler_;
  u32 max_outstanding_;
  Image<Hcr> words_;
  u32 written_words_ = 0;
  std::deque<Job> jobs_;
  FirmwareTimer timer_;
  bool halted_ = false;
};

}  // namespace barehca::model
