// Each barrier alone in a function of its name, for check-barriers to disassemble.
#include "lib/base/barrier.hpp"

using barehca::barrier;
using barehca::Order;

extern "C" {
void body_before_link() { barrier<Order::body_before_link>(); }
void entries_before_record() { barrier<Order::entries_before_record>(); }
void memory_before_register() { barrier<Order::memory_before_register>(); }
void owner_before_contents() { barrier<Order::owner_before_contents>(); }
void contents_before_handback() { barrier<Order::contents_before_handback>(); }
void handback_before_counter() { barrier<Order::handback_before_counter>(); }
}
