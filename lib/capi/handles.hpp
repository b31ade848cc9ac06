// What is behind each C handle: the C++ one, and the counts that make a premature destroy EBUSY.
#pragma once

#include <atomic>
#include <barehca/barehca.hpp>

#include "lib/base/immovable.hpp"
#include "lib/capi/boundary.hpp"

namespace barehca::capi {

using UserCount = std::atomic<u32>;

/// Counts as one user of a parent, if there is one, for as long as it lives.
class Use : Immovable {
 public:
  template <class Parent>
  explicit Use(Parent* parent) : users_{parent != nullptr ? &parent->users : nullptr} {
    if (users_ != nullptr) ++*users_;
  }
  ~Use() {
    if (users_ != nullptr) --*users_;
  }

 private:
  UserCount* users_;
};

template <class Object>
int destroy(Object* object) noexcept {
  delete object;
  return 0;
}

template <class Object>
int destroy_unused(Object* object, const char* noun, const char* user_nouns) noexcept {
  return guarded([&] {
    if (const u32 users = object != nullptr ? object->users.load() : 0; users != 0) {
      fail(std::errc::device_or_resource_busy, "the {} is still in use; first destroy its {} ({} left)", noun,
           user_nouns, users);
    }
    delete object;
  });
}

}  // namespace barehca::capi

struct bhca_device {
  barehca::Device handle;
  barehca::capi::UserCount users = 0;
};

struct bhca_pd {
  barehca::ProtectionDomain handle;
  barehca::capi::Use device;
  barehca::capi::UserCount users = 0;
};

struct bhca_mr {
  barehca::MemoryRegion handle;
  barehca::capi::Use pd;
};

struct bhca_ah {
  barehca::AddressHandle handle;
  barehca::capi::Use pd;
};

struct bhca_cq {
  barehca::CompletionQueue handle;
  barehca::capi::Use device;
  barehca::capi::UserCount users = 0;
};

struct bhca_srq {
  barehca::SharedReceiveQueue handle;
  barehca::capi::Use pd;
  barehca::capi::UserCount users = 0;
};

struct bhca_qp {
  barehca::QueuePair handle;
  barehca::capi::Use pd;
  barehca::capi::Use cq;
  barehca::capi::Use receive_cq;
  barehca::capi::Use srq;
};

struct bhca_model {
  std::shared_ptr<barehca::Model> handle;
};
