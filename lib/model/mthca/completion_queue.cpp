#include "lib/model/mthca/completion_queue.hpp"

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {
namespace {

ReportRing make_ring(Hca& hca, u32 key, u32 pd, u64 start, u32 log_size) {
  return {hca, Ring{hca, key, pd, start}, log_size, hca.profile.limits.get(dev_lim.log_max_cq_size)};
}

}  // namespace

CompletionQueue::CompletionQueue(Hca& hca, u32 number, const Image<Cqc>& context)
    : hca_{hca},
      number_{number},
      context_{context},
      ring_{make_ring(hca, context.get(cqc.lkey), context.get(cqc.pd), context.get(cqc.start),
                      context.get(cqc.log_size))},
      eq_{context.get(cqc.eqn) < EventQueues::max_queues ? hca.events.get(context.get(cqc.eqn)) : nullptr},
      place_{hca.memory, hca.tables.cqs.entry(number), "a CQ context"} {
  hca.check_field(context.get(cqc.cqn) == number, cqc.cqn, context.get(cqc.cqn));
  hca.check_field(!context.get(cqc.ignore_overrun), cqc.ignore_overrun, 1);
  for (const auto& field : {cqc.status, cqc.state, cqc.consumer, cqc.producer}) {
    hca.check_field(context.get(field) == 0, field, context.get(field));
  }
  place_.store(context.bytes);
}

bool CompletionQueue::push(const ReportRing::Slot& entry, bool solicited) {
  if (context_.get(cqc.status) != 0) return false;
  const bool has_consumer = refresh_consumer();
  if (has_consumer && waiting_ >= ring_.size() - 1) {
    die(Cqc::status_overflow, Eqe::cq_overrun);
    return false;
  }
  if (!has_consumer || !ring_.write(producer_, entry)) {
    die(Cqc::status_write_failure, Eqe::cq_access_violation);
    return false;
  }
  ++producer_;
  ++waiting_;
  if (since_solicited_) ++*since_solicited_;
  if (solicited) since_solicited_ = 0;
  if (arming_ == Arming::any || (solicited && arming_ == Arming::solicited)) notify();
  return true;
}

void CompletionQueue::die(u32 status, u32 syndrome) {
  context_.set(cqc.status, status);
  on_error(hca_.events.about(EventType::cq_error, number_).set(eqe.cq_syndrome, syndrome));
}

void CompletionQueue::notify() {
  arming_ = Arming::none;
  on_event(eq_.get());
  if (eq_) eq_->post(hca_.events.about(EventType::completion, number_));
}

void CompletionQueue::request_event(bool solicited_only, u32 unseen) {
  arming_ = std::max(arming_, solicited_only ? Arming::solicited : Arming::any);
  if (arming_ == Arming::any ? unseen > 0 : since_solicited_ && *since_solicited_ < unseen) notify();
}

void CompletionQueue::resize(const Command& command) {
  const auto request = command.input_block<ResizeCq>();
  const ReportRing ring = make_ring(hca_, request.get(cq_resize.lkey), context_.get(cqc.pd),
                                    request.get(cq_resize.start), request.get(cq_resize.log_size));
  if (context_.get(cqc.status) != 0 || !refresh_consumer()) throw Refusal{Status::bad_resource_state};
  if (waiting_ >= ring.size()) throw Refusal{Status::bad_size};
  producer_ = index_of(producer_);
  ring_ = ring;
  on_resize();
  context_.set(cqc.lkey, request.get(cq_resize.lkey)).set(cqc.start, request.get(cq_resize.start));
  context_.set(cqc.log_size, request.get(cq_resize.log_size));
  place_.store(context_.bytes);
}

void CompletionQueue::query(const Command& command) {
  place_.verify();
  command.reply(
      context_.set(cqc.consumer, index_of(consumer())).set(cqc.producer, index_of(producer_)).bytes);
}

void CompletionQueue::close(const Command& command) {
  place_.erase();
  query(command);
}

}  // namespace barehca::model::mthca
