#include "lib/model/firmware/command.hpp"

#include <algorithm>

namespace barehca::model {

void check_reserved_bits(Card& card, std::span<const FieldInfo> fields, ConstBytes block) {
  std::vector<u8> rest{block.begin(), block.end()};
  for (const FieldInfo& field : fields) field.write_bits(rest.data(), 0);
  const auto set = std::ranges::find_if(rest, [](u8 byte) { return byte != 0; });
  if (set == rest.end()) return;
  const u64 word = round_down(set - rest.begin(), sizeof(u32));
  card.report(firmware_rules.reserved_bits, "set bits {:#010x} of word {:#x}", load_be<u32>(&rest[word]),
              word);
}

Command::Command(Card& card, const Image<Hcr>& words)
    : input{words.get(hcr.input)},
      modifier{words.get(hcr.input_modifier)},
      output{words.get(hcr.output)},
      token{static_cast<u16>(words.get(hcr.token))},
      opcode{static_cast<u16>(words.get(hcr.opcode))},
      opcode_modifier{words.get(hcr.opcode_modifier)},
      wants_event{words.get(hcr.event)},
      card_{&card} {}

void Command::check_mailbox_address(u64 address) const {
  if (address == 0 || address % mailbox_bytes != 0) {
    refuse(*card_, firmware_rules.mailbox_alignment, "gave a mailbox at {:#x}", address);
  }
}

void Command::reply(ConstBytes bytes) const {
  check_mailbox_address(output);
  if (!card_->dma_write(output, bytes)) throw Refusal{Status::internal_error};
}

void Command::fetch_mailbox() {
  check_mailbox_address(input);
  std::vector<u8> current(mailbox_bytes);
  if (!card_->dma_read(input, current)) throw Refusal{Status::internal_error};
  if (!mailbox_.empty() && current != mailbox_) {
    card_->report(firmware_rules.mailbox_reused, "changed the mailbox at {:#x} while the command ran", input);
  }
  mailbox_ = std::move(current);
}

}  // namespace barehca::model
