// A driver small enough to be made to do anything wrong. It knows only the model's own layouts, and uses the
// ICM layout that Linux computed for a real Sinai.
#pragma once

#include <gtest/gtest.h>

#include <deque>

#include "lib/model/catalog.hpp"
#include "lib/model/core/cable.hpp"
#include "lib/model/firmware/layout.hpp"
#include "lib/model/mthca/layout/commands.hpp"
#include "lib/model/mthca/layout/completions.hpp"
#include "lib/model/mthca/layout/contexts.hpp"
#include "lib/model/mthca/layout/doorbells.hpp"
#include "lib/model/mthca/layout/wqe.hpp"
#include "tests/model/test_host.hpp"

namespace barehca::model::mthca {

namespace icm {
inline constexpr u64 uarc = 0, mtt = 0x20000000, qpc = 0x24000000, rdb = 0x25000000, mpt = 0x25800000,
                     eqpc = 0x26000000, mgm = 0x26400000, cqc = 0x26600000, scratch = 0x26640000,
                     srqc = 0x26650000, eec = 0x26658000, eeec = 0x26659000, eqc = 0x2665a000;
inline constexpr u64 size = 629104 * 1024;
inline constexpr u64 chunk = 256 * 1024;
}  // namespace icm

struct Block {
  u64 icm_address;
  u64 bus_address;
  u32 log_pages = 0;
};

/// Bring-up, step by step. A step that a test does not mean to break expects success.
class Script {
 public:
  static constexpr u32 uar = 2;
  static constexpr u32 records_per_uar = icm::chunk / DoorbellRecord::size;
  static constexpr u32 token = 0x1234;

  explicit Script(World& shared_world, std::string_view profile = "sinai", const CardOptions& options = {});

  void write(u64 offset, u32 value) { card->write_bar(register_bar, offset, 4, big_endian(value)); }
  u32 read(u64 offset) { return big_endian(static_cast<u32>(card->read_bar(register_bar, offset, 4))); }
  void enable_pci();
  void settle() { world.run_for(std::chrono::milliseconds{20}); }

  Image<Hcr> words_for(Opcode opcode, const Call& call = {}) const;
  void post(const Image<Hcr>& words);
  Image<Hcr> read_hcr();
  Status wait();
  Status command(Opcode opcode, const Call& call = {});
  Status command(Opcode opcode, ConstBytes input, Call call = {});
  template <class Layout>
  Image<Layout> reply() {
    return Image<Layout>::from(host.at(outbox));
  }

  Status lend(Opcode opcode, const std::vector<Block>& blocks);

  /// Fresh pages, in blocks of at most 256 KiB. Returns the bus address of the first.
  u64 lend_fresh(Opcode opcode, u64 pages, u64 icm_address = 0);
  u64 map_icm(u64 address, u64 bytes) { return lend_fresh(Opcode::map_icm, bytes / page_bytes, address); }
  Status unmap_icm(u64 address, u64 bytes);

  void run_firmware();
  void size_icm();

  /// Those that a real Sinai had mapped at INIT_HCA, and no others.
  void map_tables();
  static Image<InitHca> real_layout();

  /// All of the above, INIT_HCA, and the first and last page of doorbell records.
  void open(const Image<InitHca>& layout = real_layout());

  u8* record(u32 index);
  u8* icm_bytes(u64 address);

  /// An offset in BAR 0, from a bus address of QUERY_FW.
  u64 register_at(const Field<QueryFw, u64>& field) const { return firmware.get(field) & 0xfffff; }

  World& world;
  TestHost host;
  std::unique_ptr<Card> card;
  u64 inbox = host.allocate(mailbox_bytes);
  u64 outbox = host.allocate(mailbox_bytes);
  Image<QueryFw> firmware;
  u64 firmware_area = 0;
  u64 auxiliary_pages = 0;

 private:
  std::map<u64, u64> icm_pages_;
};

}  // namespace barehca::model::mthca
