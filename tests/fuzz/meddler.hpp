// Sits on the cable while two real drivers talk, and changes what they say. Every packet so starts out with
// the ids and addresses that let it get deep into its receiver.
#pragma once

#include "tests/fuzz/target.hpp"
#include "tests/torture/wire/testbed.hpp"

namespace barehca::fuzz {

struct Edit {
  enum Kind : u8 { overwrite, flip, cut, lose, repeat, repeat_at_the_end, forge_source, kinds };

  u8 packet;  ///< Counts the datagrams of both directions, apart from QP0's.
  u8 kind;
  u8 offset;  ///< In the payload.
  u8 length;
  std::array<u8, 4> bytes;
};

class Meddler : Immovable {
 public:
  /// `inspect` gets each payload as it is delivered.
  Meddler(torture::Testbed& bed, std::vector<Edit> edits, void (*inspect)(ConstBytes) = nullptr);

  /// Delivers what it has kept for the end.
  ~Meddler();

  [[nodiscard]] u32 packets() const { return packets_; }

 private:
  struct Datagram {
    torture::Tap* to;
    wire::Headers headers;
    std::vector<u8> payload;

    void deliver() const { to->inject(headers, payload); }
  };

  void pass_on(Datagram datagram);

  torture::Testbed& bed_;
  std::vector<Edit> edits_;
  void (*inspect_)(ConstBytes);
  std::vector<Datagram> kept_;
  u32 packets_ = 0;
};

/// For each of a conversation's packets, inputs that are `start` and then an Edit of that packet.
std::vector<Input> edits_of_each(const Input& start, u32 packets);

}  // namespace barehca::fuzz
