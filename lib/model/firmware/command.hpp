// One firmware command, as its handler sees it.
#pragma once

#include <exception>

#include "lib/model/core/card.hpp"
#include "lib/model/firmware/layout.hpp"
#include "lib/model/firmware/rules.hpp"

namespace barehca::model {

/// Ends the command that is running, with this status. It never leaves the command register.
struct Refusal : std::exception {
  explicit Refusal(Status refused_with) : status{refused_with} {}
  Status status;
};

/// Reports a broken rule and ends the command. What a real card would answer is mostly unknown.
template <class... Args>
[[noreturn]] void refuse(Card& card, const Rule& rule, fmt::format_string<Args...> done,
                         Args&&... arguments) {
  card.report(rule, done, std::forward<Args>(arguments)...);
  throw Refusal{Status::bad_parameter};
}

/// Reports the first word of `block` that has a bit set outside all of `fields`.
void check_reserved_bits(Card& card, std::span<const FieldInfo> fields, ConstBytes block);

template <class Block>
void check_reserved_bits(Card& card, const Image<Block>& image) {
  check_reserved_bits(card, fields_of<Block>(), image.bytes);
}

class Command {
 public:
  Command(Card& card, const Image<Hcr>& words);

  /// The start of the input mailbox, with its reserved bits checked.
  template <class Block>
  [[nodiscard]] Image<Block> input_block() const {
    const auto image = Image<Block>::from(mailbox_.data());
    check_reserved_bits(*card_, image);
    return image;
  }

  /// All 4 KiB of the input mailbox; empty for a command that has none.
  [[nodiscard]] ConstBytes mailbox() const { return mailbox_; }

  /// Fills the start of the output mailbox.
  void reply(ConstBytes bytes) const;

  /// Reads the input mailbox. A second call also reports any change since the first.
  void fetch_mailbox();

  u64 input;
  u32 modifier;
  u64 output;  // the output mailbox's address, until a handler puts an immediate result here
  u16 token;
  u16 opcode;
  u32 opcode_modifier;
  bool wants_event;

 private:
  void check_mailbox_address(u64 address) const;

  Card* card_;
  std::vector<u8> mailbox_;
};

}  // namespace barehca::model
