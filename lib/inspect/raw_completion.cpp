#include "lib/inspect/raw_completion.hpp"

#include "lib/verbs/objects.hpp"

namespace barehca_private {

std::vector<std::uint8_t> wait_for_raw_completion(const barehca::CompletionQueue& queue,
                                                  barehca::Timeout timeout) {
  const auto& object = barehca::detail::object_of(queue);
  const auto arrived = [&] {
    object.device->loop.require_running();
    return object.cq->waiting() > 0;
  };
  object.device->wait_until(arrived, timeout);
  const auto entry = object.cq->next_entry();
  return {entry.begin(), entry.end()};
}

}  // namespace barehca_private
