#include "lib/compat/ibverbs/events.hpp"

#include <sys/epoll.h>

#include <algorithm>

#include "lib/compat/ibverbs/card.hpp"
#include "lib/compat/ibverbs/threads.hpp"

namespace barehca::ibverbs {
namespace {

using Kind = Events::Kind;

/// The other sources are tagged with their CQ's number.
constexpr std::uint64_t device_tag = ~std::uint64_t{0};

struct Translation {
  EventKind native;
  Kind subject;
  ibv_event_type type;
};

constexpr auto translations = std::to_array<Translation>({
    {EventKind::port_active, Kind::device, IBV_EVENT_PORT_ACTIVE},
    {EventKind::port_down, Kind::device, IBV_EVENT_PORT_ERR},
    {EventKind::port_lid_changed, Kind::device, IBV_EVENT_LID_CHANGE},
    {EventKind::port_pkeys_changed, Kind::device, IBV_EVENT_PKEY_CHANGE},
    {EventKind::port_gids_changed, Kind::device, IBV_EVENT_GID_CHANGE},
    {EventKind::port_sm_changed, Kind::device, IBV_EVENT_SM_CHANGE},
    {EventKind::port_reregister, Kind::device, IBV_EVENT_CLIENT_REREGISTER},
    {EventKind::device_fatal, Kind::device, IBV_EVENT_DEVICE_FATAL},
    {EventKind::qp_established, Kind::qp, IBV_EVENT_COMM_EST},
    {EventKind::qp_drained, Kind::qp, IBV_EVENT_SQ_DRAINED},
    {EventKind::qp_migrated, Kind::qp, IBV_EVENT_PATH_MIG},
    {EventKind::qp_migration_failed, Kind::qp, IBV_EVENT_PATH_MIG_ERR},
    {EventKind::qp_invalid_request, Kind::qp, IBV_EVENT_QP_REQ_ERR},
    {EventKind::qp_access_violation, Kind::qp, IBV_EVENT_QP_ACCESS_ERR},
    {EventKind::qp_fatal, Kind::qp, IBV_EVENT_QP_FATAL},
    {EventKind::qp_last_srq_receive, Kind::qp, IBV_EVENT_QP_LAST_WQE_REACHED},
    {EventKind::cq_error, Kind::cq, IBV_EVENT_CQ_ERR},
    {EventKind::srq_limit, Kind::srq, IBV_EVENT_SRQ_LIMIT_REACHED},
    {EventKind::srq_error, Kind::srq, IBV_EVENT_SRQ_ERR},
});

template <class Value>
const Translation* find_translation(Value value, Value Translation::*column) {
  const auto* found = std::ranges::find(translations, value, column);
  return found == translations.end() ? nullptr : found;
}

ibv_async_event event_about(Kind kind, Object& queue, ibv_event_type type) {
  if (kind == Kind::qp) return {{.qp = &static_cast<Qp&>(queue)}, type};
  if (kind == Kind::cq) return {{.cq = &static_cast<Cq&>(queue)}, type};
  return {{.srq = &static_cast<Srq&>(queue)}, type};
}

Object* subject_of(const ibv_async_event& event) {
  const Translation* const translation = find_translation(event.event_type, &Translation::type);
  if (translation == nullptr || translation->subject == Kind::device) return nullptr;
  if (translation->subject == Kind::qp) return &ours(event.element.qp);
  if (translation->subject == Kind::cq) return &ours(event.element.cq);
  return &ours(event.element.srq);
}

Cq* as_cq_with_channel(Kind kind, Object& queue) {
  auto* const cq = kind == Kind::cq ? &static_cast<Cq&>(queue) : nullptr;
  return cq != nullptr && cq->channel != nullptr ? cq : nullptr;
}

std::uint64_t take_wake_ups(Cq& cq) {
  const GroupLock::Guard guard{cq.lock};
  return guard ? cq.native.acknowledge() : 0;
}

std::optional<Notice> next_notice(Card& card, std::shared_ptr<Mailbox> mailbox) {
  if (card.is_inherited()) {
    errno = EPERM;
    return std::nullopt;
  }
  const std::shared_ptr<Mailbox> kept = std::move(mailbox);  // its owner may be destroyed during the wait
  return card.events().next(*kept);
}

void acknowledge(Object* subject, unsigned count) {
  if (subject != nullptr && !subject->card.is_inherited())
    subject->card.events().acknowledge(*subject, count);
}

}  // namespace

Events::Events(Device& device) : device_{device}, sources_{epoll_create1(EPOLL_CLOEXEC)} {
  if (!sources_) refuse(errno);
  while (device_.next_event()) {
  }
  add_source(device_.event_descriptor(), device_tag);
  start_thread("barehca-ibverbs", [this] { run(); });
}

void Events::add_source(int descriptor, std::uint64_t tag) {
  epoll_event interest{.events = EPOLLIN, .data = {.u64 = tag}};
  if (epoll_ctl(sources_.get(), EPOLL_CTL_ADD, descriptor, &interest) != 0) refuse(errno);
}

void Events::watch(Context& context) {
  const std::scoped_lock lock{mutex_};
  contexts_.insert(&context);
}

void Events::watch(Kind kind, std::uint32_t number, Object& queue) {
  const std::scoped_lock lock{mutex_};
  if (const Cq* cq = as_cq_with_channel(kind, queue)) add_source(cq->native.descriptor(), number);
  names_[&queue] = {kind, number};
  queues_[{kind, number}] = &queue;
}

void Events::forget(Object& object) {
  const std::scoped_lock lock{mutex_};
  if (&object == &object.owner) contexts_.erase(&object.owner);
  const auto entry = names_.extract(&object);
  if (!entry) return;
  queues_.erase(entry.mapped());
  object.owner.mailbox->withdraw(object);
  if (const Cq* cq = as_cq_with_channel(entry.mapped().first, object)) {
    epoll_ctl(sources_.get(), EPOLL_CTL_DEL, cq->native.descriptor(), nullptr);
    ours(cq->channel).mailbox->withdraw(object);
  }
}

void Events::run() {
  for (;;) {
    epoll_event ready{};
    if (epoll_wait(sources_.get(), &ready, 1, -1) != 1) {
      if (errno == EINTR) continue;
      return;  // the program has closed descriptors that are not its own
    }
    const std::scoped_lock lock{mutex_};
    if (stopped_) return;
    if (ready.data.u64 != device_tag) {
      deliver_wake_ups(static_cast<std::uint32_t>(ready.data.u64));
    } else if (const std::optional<Event> event = device_.next_event()) {
      deliver(*event);
    }
  }
}

void Events::deliver(const Event& event) {
  const Translation* const translation = find_translation(event.kind, &Translation::native);
  if (translation == nullptr) return warn(describe(event.kind));
  if (translation->subject == Kind::device) {
    for (Context* context : contexts_)
      context->mailbox->put({nullptr, {{.port_num = static_cast<int>(event.number)}, translation->type}});
  } else if (const auto found = queues_.find({translation->subject, event.number}); found != queues_.end()) {
    Object& queue = *found->second;
    queue.owner.mailbox->put({&queue, event_about(translation->subject, queue, translation->type)});
  }
}

void Events::deliver_wake_ups(std::uint32_t cq_number) {
  const auto found = queues_.find({Kind::cq, cq_number});
  Cq* const cq = found == queues_.end() ? nullptr : as_cq_with_channel(Kind::cq, *found->second);
  if (cq == nullptr) return;
  const std::uint64_t count = take_wake_ups(*cq);
  for (std::uint64_t i = 0; i < count; ++i) ours(cq->channel).mailbox->put({cq, {{.cq = cq}}});
}

std::optional<Notice> Events::next(Mailbox& mailbox) {
  std::optional<Notice> notice;
  const auto take = [&] {
    const std::scoped_lock lock{mutex_};
    notice = mailbox.take();
    if (notice && notice->subject != nullptr) ++notice->subject->unacknowledged;
  };
  while (!notice && mailbox.wait() && error_of(take) == 0) {
  }
  return notice;
}

void Events::acknowledge(Object& subject, unsigned count) {
  const std::scoped_lock lock{mutex_};
  subject.unacknowledged -= count;
  acknowledged_.notify_all();
}

void Events::wait_until_acknowledged(const Object& subject) {
  std::unique_lock lock{mutex_};
  acknowledged_.wait(lock, [&] { return subject.unacknowledged <= 0; });
}

bool Events::try_stop() {
  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (lock) stopped_ = true;
  return lock.owns_lock();
}

}  // namespace barehca::ibverbs

using namespace barehca::ibverbs;

int ibv_get_async_event(ibv_context* context, ibv_async_event* event) {
  const auto notice = next_notice(ours(context).card, ours(context).mailbox);
  if (!notice) return -1;
  *event = notice->event;
  return 0;
}

void ibv_ack_async_event(ibv_async_event* event) { acknowledge(subject_of(*event), 1); }

int ibv_get_cq_event(ibv_comp_channel* channel, ibv_cq** cq, void** cq_context) {
  const auto notice = next_notice(ours(channel).card, ours(channel).mailbox);
  if (!notice) return -1;
  *cq = notice->event.element.cq;
  *cq_context = (*cq)->cq_context;
  return 0;
}

void ibv_ack_cq_events(ibv_cq* cq, unsigned nevents) { acknowledge(&ours(cq), nevents); }
