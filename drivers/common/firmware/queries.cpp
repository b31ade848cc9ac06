#include "drivers/common/firmware/queries.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"

namespace barehca::common {

std::string to_string(const FirmwareVersion& version) {
  return fmt::format("{}.{}.{}", version[0], version[1], version[2]);
}

pci::Register registers_at(Firmware& firmware, u32 bar, const FieldInfo& field, const Image<QueryFw>& answer,
                           u64 bytes) {
  const u64 bar_bytes = firmware.function().bar_size(bar);
  const u64 address = field.read_bits(answer.bytes.data());
  if (bar_bytes == 0 || address % sizeof(u32) != 0 || address % bar_bytes + bytes > bar_bytes) {
    fail(std::errc::io_error,
         "{}: QUERY_FW gave {} = {:#x}, which is no place in BAR {}; power-cycle the machine, or update the "
         "firmware",
         firmware.function().name(), field.name, address, bar);
  }
  return {bar, address % bar_bytes};
}

FirmwareVersion note_firmware(Firmware& firmware, const Image<QueryFw>& answer, u32 error_buffer_bar,
                              const FirmwareVersion& last) {
  constexpr u32 most_error_words = 64;
  const u32 words = std::min(answer.get(query_fw.error_words), most_error_words);
  firmware.watch_error_buffer(
      registers_at(firmware, error_buffer_bar, query_fw.error_buffer, answer, words * sizeof(u32)), words);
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
