#include "lib/model/core/world.hpp"

#include <algorithm>

namespace barehca::model {

void Task::wake() {
  if (timer_slot_) world_.remove_timer(*this);
  world_.ready_.push(ready_);
}

void Task::wake_after(Duration delay) {
  cancel();
  due_ = world_.now() + delay;
  world_.add_timer(*this);
}

void Task::cancel() {
  if (timer_slot_) world_.remove_timer(*this);
  ready_.leave();
}

void World::advance_to(Instant now) { now_ = std::max(now_, now); }

bool World::run(Instant now, u32 budget) {
  advance_to(now);
  for (;; --budget) {
    while (!timers_.empty() && timers_.front()->due_ <= now_) timers_.front()->wake();
    if (ready_.empty() || budget == 0) return !ready_.empty();
    ready_.pop().work_();
  }
}

void World::run_for(Duration duration) {
  const Instant end = now_ + duration;
  for (auto due = next_due(); due && *due <= end; due = next_due()) run(*due);
  advance_to(end);
}

std::optional<Instant> World::next_due() const {
  if (!ready_.empty()) return now_;
  if (timers_.empty()) return std::nullopt;
  return std::max(now_, timers_.front()->due_);
}

void World::add_timer(Task& task) {
  timers_.push_back(&task);
  settle_timer(task, timers_.size() - 1);
}

void World::remove_timer(Task& task) {
  const std::size_t slot = *task.timer_slot_;
  task.timer_slot_.reset();
  Task& last = *timers_.back();
  timers_.pop_back();
  if (&last != &task) settle_timer(last, slot);
}

// Puts `task` in the heap, starting from the vacant `slot` and moving up or down as its time demands.
void World::settle_timer(Task& task, std::size_t slot) {
  const auto take_from = [&](std::size_t other) {
    timers_[slot] = timers_[other];
    timers_[slot]->timer_slot_ = slot;
    slot = other;
  };
  while (slot > 0 && task.due_ < timers_[(slot - 1) / 2]->due_) take_from((slot - 1) / 2);
  for (std::size_t child = 2 * slot + 1; child < timers_.size(); child = 2 * slot + 1) {
    if (child + 1 < timers_.size() && timers_[child + 1]->due_ < timers_[child]->due_) ++child;
    if (task.due_ <= timers_[child]->due_) break;
    take_from(child);
  }
  timers_[slot] = &task;
  task.timer_slot_ = slot;
}

}  // namespace barehca::model
