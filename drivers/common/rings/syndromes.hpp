#pragma once

#include <barehca/requests.hpp>

#include "lib/base/bytes.hpp"

namespace barehca::common {

inline constexpr u8 flush_syndrome = 0x05;

/// What an error CQE's syndrome means.
constexpr Status status_of(u8 syndrome) {
  switch (syndrome) {
    case 0x01:
      return Status::local_length_error;
    case 0x02:
      return Status::local_operation_error;
    case 0x04:
      return Status::local_protection_error;
    case flush_syndrome:
      return Status::flushed;
    case 0x10:
      return Status::bad_response;
    case 0x11:
      return Status::local_access_error;
    case 0x12:
      return Status::remote_invalid_request;
    case 0x13:
      return Status::remote_access_error;
    case 0x14:
      return Status::remote_operation_error;
    case 0x15:
      return Status::retries_exceeded;
    case 0x16:
      return Status::rnr_retries_exceeded;
    case 0x22:
      return Status::remote_aborted;
    default:
      return Status::card_error;
  }
}

}  // namespace barehca::common
