#include "drivers/common/firmware/queries.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"

namespace barehca::common {

std::string to_string(const FirmwareVersion& version) {
  return fmt::format("{}.{}.{}", version[0], version[1], version[2]);
}

FirmwareVersion note_firmware(Firmware& firmware, const Image<QueryFw>& answer, u32 error_buffer_bar,
                              const FirmwareVersion& last) {
  constexpr u32 most_error_words = 64;
  if (const u64 bar_bytes = firmware.function().bar_size(error_buffer_bar); bar_bytes > 0) {
    firmware.watch_error_buffer({error_buffer_bar, answer.get(query_fw.error_buffer) % bar_bytes},
                                std::min(answer.get(query_fw.error_words), most_error_words));
  }
  const FirmwareVersion version{answer.get(query_fw.major), answer.get(query_fw.minor),
                                answer.get(query_fw.subminor)};
  if (version < last) {
    firmware.log()(LogLevel::warning,
                   "firmware {} is older than {}; if the card misbehaves, update it with mstflint",
                   to_string(version), to_string(last));
  }
  return version;
}

std::string query_board_id(Firmware& firmware) {
  Image<QueryAdapter> answer;
  firmware.run({.opcode = op::query_adapter, .output = answer});
  const bool topspin = answer.get(query_adapter.first_signature) == QueryAdapter::topspin &&
                       answer.get(query_adapter.last_signature) == QueryAdapter::topspin;
  const Bytes text =
      topspin ? Bytes{answer.bytes}.subspan(QueryAdapter::topspin_board_id_offset,
                                            QueryAdapter::topspin_board_id_bytes)
              : Bytes{answer.bytes}.subspan(QueryAdapter::board_id_offset, QueryAdapter::board_id_bytes);
  if (!topspin) {
    for (u32 at = 0; at < text.size(); at += sizeof(u32)) store(&text[at], load_be<u32>(&text[at]));
  }
  return printable(std::string{text.begin(), std::ranges::find(text, 0)});
}

}  // namespace barehca::common
