// Takes the place of a testbed's client, and says to the server what a script tells it to.
#pragma once

#include "lib/wire/mad.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/torture/wire/testbed.hpp"

namespace barehca::fuzz {

/// One management packet of a script.
struct Line {
  enum Flag : u8 {
    is_answer = 1,  ///< It waits for a request of the server's that has its attribute.
    with_grh = 2,
    cut_short = 4,
    on_the_other_qp = 8,
    then_a_pause = 16,
    from_beyond = 32,  ///< It answers for a node behind the neighbour, and not for the neighbour.
  };

  u8 flags;
  u8 service_level;
  u16 source_lid;
  u16 pkey;
  std::array<u8, wire::mad::Header::size> mad;

  static Line of(const wire::Packet& packet);
};

class Neighbour : Immovable {
 public:
  /// Until it is destroyed, the real client neither hears nor is heard.
  Neighbour(torture::Testbed& bed, std::vector<Line> script);
  ~Neighbour();

  /// Sends each line that is no answer, and lets the server act on it.
  void speak();

  /// Lets the server, and no other driver, run for that long.
  void listen(Timeout duration);

 private:
  void send(const Line& line);
  void answer(const wire::Packet& request);

  torture::Testbed& bed_;
  std::vector<Line> script_;
  u16 server_lid_;
  Gid server_gid_;
  std::size_t next_line_ = 0;
  u32 answers_left_;
};

/// The management packets that reach a tap while `action` runs.
std::vector<Line> overhear(torture::Tap& tap, const std::function<void()>& action);

/// A testbed whose ports are Active, whatever earlier inputs did to them. It is kept, since opening is slow.
torture::Testbed& testbed_for(u8 choice);

/// What no packet may cause.
void require_unharmed(torture::Testbed& bed);

}  // namespace barehca::fuzz
