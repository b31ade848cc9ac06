// This program's operator new, which can fail on purpose and knows what has not been deleted.
#pragma once

#include "lib/base/bytes.hpp"
#include "lib/base/immovable.hpp"

namespace barehca::torture::heap {

/// Says, while it lives, whether this thread's allocations are the library's. At first they are not.
class Scope : Immovable {
 public:
  explicit Scope(bool watched);
  ~Scope();

 private:
  bool before_;
};

struct Watched : Scope {
  Watched() : Scope{true} {}
};

/// For the model and the test itself, which stand for things that do not share the program's heap.
struct Exempt : Scope {
  Exempt() : Scope{false} {}
};

/// The watched allocation after the next `count` fails.
void fail_after(u64 count);

/// Every watched allocation fails.
void fail_always();

/// Cancels either. False if the one that was to fail was never asked for.
bool stop_failing();

/// Watched allocations that have not been freed.
u64 live();

}  // namespace barehca::torture::heap
