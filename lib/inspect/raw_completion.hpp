// For the barehca command alone. This header is not installed, and its symbol may change in any release.
#pragma once

#include <barehca/completion_queue.hpp>
#include <vector>

namespace barehca_private {

/// The entry that the next poll will take, as the card wrote it. Empty if none comes in time.
BHCA_API std::vector<std::uint8_t> wait_for_raw_completion(const barehca::CompletionQueue& queue,
                                                           barehca::Timeout timeout);

}  // namespace barehca_private
