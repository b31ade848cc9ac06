// What the kernel knows about memory that a program wants pinned.
#pragma once

#include "lib/base/bytes.hpp"

namespace barehca::memory {

/// Throws Error unless the process itself may read, and if asked write, all of these whole pages.
void require_accessible(u64 start, u64 bytes, bool writable);

/// The size of the hugetlb page under a mapped address, else page_size.
u64 page_size_at(u64 address);

}  // namespace barehca::memory
