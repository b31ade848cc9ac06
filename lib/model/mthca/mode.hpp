// Where the two modes of an InfiniHost part.
#pragma once

#include <memory>

#include "lib/model/firmware/context_memory.hpp"
#include "lib/model/mthca/layout/contexts.hpp"
#include "lib/model/mthca/layout/wqe.hpp"

namespace barehca::model::mthca {

class CompletionQueue;
class EventQueue;
class QpRings;
class SharedReceiveQueue;
struct CommandEntry;
struct Hca;

/// How a mode's version of a block differs from the vendor's table of mem-free mode.
struct Dialect {
  std::vector<FieldInfo> added;
  std::vector<FieldInfo> dropped;

  void check_reserved_bits(Card& card, std::span<const FieldInfo> fields, ConstBytes block) const;

  /// Command::input_block() in this dialect.
  template <class Block>
  [[nodiscard]] Image<Block> input_block(Card& card, const Command& command) const {
    const auto image = Image<Block>::from(command.mailbox().data());
    check_reserved_bits(card, fields_of<Block>(), image.bytes);
    return image;
  }
};

/// The differences between the modes that are mere data.
struct Conventions {
  int key_rotation;  // from a key to its index form
  Field<Mpt, u64> mtt_address;
  Dialect mpt;
  Dialect qpc;
};

/// The registers and doorbells that only one mode has.
class ModeRegisters : Immovable {
 public:
  /// Nothing, or false, if there is no such register.
  virtual std::optional<u64> read(u32 bar, u64 offset, u32 width) = 0;
  virtual bool write(u32 bar, u64 offset, u32 width, u64 value) = 0;

  /// Reports an offset in BAR 2 that belongs to no doorbell.
  virtual bool check_doorbell(u64 offset) = 0;

  /// `offset` is within the page.
  virtual void ring(u32 page, u64 offset, u64 value) = 0;

  /// For plain memory that stood in for a page, and so kept only the last doorbell of each kind.
  virtual void collect(u32 page, Bytes memory) = 0;

 protected:
  ~ModeRegisters() = default;
};

/// Mem-free mode or Tavor mode: its bring-up, its memory, and the maker of its queues. A card has one,
/// so the mode's own classes may take any queue to be of the type that it makes.
class Mode : Immovable {
 public:
  virtual ~Mode() = default;

  /// The commands of bring-up and tear-down.
  [[nodiscard]] virtual std::span<const CommandEntry> commands() const = 0;
  virtual void before_command() = 0;

  [[nodiscard]] virtual const Conventions& conventions() const = 0;
  virtual ContextMemory& context_memory() = 0;
  virtual ModeRegisters& registers() = 0;

  /// The first piece of a range of bus addresses, if they are the card's own and never reach the host.
  virtual Bytes own_memory(u64 address, u64 length) = 0;

  virtual std::shared_ptr<EventQueue> make_eq(Hca& hca, const Command& command) = 0;
  virtual std::shared_ptr<CompletionQueue> make_cq(Hca& hca, const Command& command) = 0;
  virtual std::shared_ptr<SharedReceiveQueue> make_srq(Hca& hca, const Command& command) = 0;
  virtual std::unique_ptr<QpRings> make_rings(Hca& hca, u32 qpn, const Image<Qpc>& context) = 0;

  /// Sees that a UD segment starts with the address vector itself. False after a report.
  virtual bool load_address_vector(Hca& hca, u32 pd, Image<UdSegment>& segment) = 0;
};

}  // namespace barehca::model::mthca
