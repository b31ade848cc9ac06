#include "lib/model/core/firmware_clock.hpp"

#include <algorithm>

namespace barehca::model {

void FirmwareClock::skip(Duration duration) {
  const Instant end = now() + duration;
  for (;;) {
    FirmwareTimer* first = nullptr;
    for (FirmwareTimer* timer : timers_) {
      if (timer->pending() && (first == nullptr || timer->due_ < first->due_)) first = timer;
    }
    if (first == nullptr || first->due_ > end) break;
    skipped_ += std::max(first->due_ - now(), Duration{});
    first->cancel();
    first->work_();
  }
  skipped_ += end - now();
  for (FirmwareTimer* timer : timers_) {
    if (timer->pending()) timer->wake_after(timer->due_ - end);
  }
}

FirmwareTimer::FirmwareTimer(FirmwareClock& clock, std::function<void()> work)
    : clock_{clock}, work_{std::move(work)}, task_{clock.world_, [this] { work_(); }} {
  clock_.timers_.push_back(this);
}

FirmwareTimer::~FirmwareTimer() { std::erase(clock_.timers_, this); }

void FirmwareTimer::wake_after(Duration delay) {
  due_ = clock_.now() + delay;
  task_.wake_after(delay);
}

}  // namespace barehca::model
