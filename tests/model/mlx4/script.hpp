// A driver small enough to be made to do anything wrong. It knows only the model's own layouts.
#pragma once

#include <gtest/gtest.h>

#include "lib/model/catalog.hpp"
#include "lib/model/mlx4/layout/commands.hpp"
#include "lib/model/mlx4/layout/registers.hpp"
#include "tests/model/test_host.hpp"

namespace barehca::model::mlx4 {

/// The cMPT table takes the first 4 GiB. Each other table has a mebibyte, of which the start is mapped.
namespace icm {
inline constexpr u64 cmpt_part = u64{1} << 30, step = 1 << 20, mapped = 64 << 10;
inline constexpr u64 qpc = 4 * cmpt_part, auxc = qpc + step, altc = auxc + step, rdmarc = altc + step,
                     srqc = rdmarc + step, cqc = srqc + step, eqc = cqc + step, mpt = eqc + step,
                     mgm = mpt + step, mtt = mgm + step;
inline constexpr u64 size = mtt + step;
}  // namespace icm

/// Bring-up, step by step. A step that a test does not mean to break expects success.
class Script {
 public:
  static constexpr u32 token = 0x1234;

  explicit Script(std::string_view profile, const CardOptions& options);

  void write(u64 offset, u32 value) { card->write_bar(register_bar, offset, 4, big_endian(value)); }
  u32 read(u64 offset) { return big_endian(static_cast<u32>(card->read_bar(register_bar, offset, 4))); }
  void enable_pci();
  void settle() { world.run_for(std::chrono::milliseconds{20}); }
  void wait_a_second() { card->firmware_clock().skip(std::chrono::seconds{1}); }
  void take_flash_semaphore();
  void reset();

  void post(Opcode opcode, const Call& call = {});
  Image<Hcr> read_hcr();
  Status wait();
  Status command(Opcode opcode, const Call& call = {});
  Status command(Opcode opcode, ConstBytes input, Call call = {});
  template <class Layout>
  Image<Layout> reply() {
    return Image<Layout>::from(host.at(outbox));
  }

  /// Fresh pages, in blocks of at most 256 KiB. Returns the bus address of the first.
  u64 lend_fresh(Opcode opcode, u64 pages, u64 icm_address = 0);
  void map_icm(u64 address);
  Status unmap_icm(u64 address);
  u8* icm_bytes(u64 address);

  void run_firmware();
  void size_icm(u64 bytes = icm::size);
  void map_tables();
  static Image<InitHca> usual_layout();

  /// All of the above, and INIT_HCA.
  void open(const Image<InitHca>& layout = usual_layout());
  void close();

  World world;
  TestHost host;
  std::unique_ptr<Card> card;
  u64 inbox = host.allocate(mailbox_bytes);
  u64 outbox = host.allocate(mailbox_bytes);
  bool toggle = false;  // of the last command
  Image<QueryFw> firmware;
  Image<InitHca> options;
  u64 auxiliary_pages = 0;

 private:
  std::map<u64, u64> chunks_;  // from ICM address to bus address
};

}  // namespace barehca::model::mlx4
