// What lies behind each of libibverbs' pointers: its public structure, and the native handle.
#pragma once

#include <barehca/barehca.hpp>
#include <set>

#include "lib/compat/ibverbs/group_lock.hpp"
#include "lib/compat/ibverbs/mailbox.hpp"

namespace barehca::ibverbs {

class Card;
struct Context;

struct Object : Immovable {
  Object(Card& on, Context& of) : card{on}, owner{of} {}
  explicit Object(Context& of);
  virtual ~Object() = default;

  /// Gives the card back its part.
  virtual void release() noexcept {}

  virtual GroupLock* group() noexcept { return nullptr; }

  /// It cannot be destroyed while this is true.
  [[nodiscard]] virtual bool is_busy() const noexcept { return children != 0; }

  Card& card;
  Context& owner;
  std::uint64_t serial = 0;  ///< Greater than its parents'.
  std::vector<Object*> parents;
  std::size_t children = 0;
  std::int64_t unacknowledged = 0;  ///< Events that the program has taken. Under the lock of Events.
};

struct Context final : Object, verbs_context {
  explicit Context(Card& on) : Object{on, *this}, verbs_context{} {}

  /// Shared, since a thread may still be waiting on it when the context is closed.
  std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>();
};

inline Object::Object(Context& of) : Object{of.card, of} {}

struct Channel final : Object, ibv_comp_channel {
  explicit Channel(Context& of) : Object{of}, ibv_comp_channel{.context = &of.context} {}

  std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>();
};

template <class Public, class Native>
struct Wrapper : Object, Public {
  explicit Wrapper(Context& of) : Object{of}, Public{.context = &of.context} {}
  void release() noexcept override { native = {}; }

  Native native;
};

/// One whose native handle is used only under `lock`.
template <class Public, class Native>
struct Queue : Wrapper<Public, Native> {
  using Wrapper<Public, Native>::Wrapper;
  GroupLock* group() noexcept override { return &lock; }

  GroupLock lock;
};

using Pd = Wrapper<ibv_pd, ProtectionDomain>;
using Mr = Wrapper<ibv_mr, MemoryRegion>;
using Ah = Wrapper<ibv_ah, AddressHandle>;
using Srq = Queue<ibv_srq, SharedReceiveQueue>;

struct Cq final : Queue<ibv_cq, CompletionQueue> {
  using Queue::Queue;

  /// Not on the stack, so that the fields which a completion leaves undefined are at least initialised.
  std::array<Completion, 32> polled{};
};

struct Qp final : Queue<ibv_qp, QueuePair> {
  using Queue::Queue;
  [[nodiscard]] bool is_busy() const noexcept override { return !groups.empty(); }

  unsigned forced_flags = 0;  ///< IBV_SEND_SIGNALED if every request is.
  bool blocks_own_multicast = false;
  std::set<Gid> groups;
};

inline Context& ours(ibv_context* context) { return static_cast<Context&>(*verbs_get_ctx(context)); }
inline Channel& ours(ibv_comp_channel* channel) { return static_cast<Channel&>(*channel); }
inline Pd& ours(ibv_pd* pd) { return static_cast<Pd&>(*pd); }
inline Mr& ours(ibv_mr* mr) { return static_cast<Mr&>(*mr); }
inline Ah& ours(ibv_ah* ah) { return static_cast<Ah&>(*ah); }
inline Srq& ours(ibv_srq* srq) { return static_cast<Srq&>(*srq); }
inline Cq& ours(ibv_cq* cq) { return static_cast<Cq&>(*cq); }
inline Qp& ours(ibv_qp* qp) { return static_cast<Qp&>(*qp); }

}  // namespace barehca::ibverbs
