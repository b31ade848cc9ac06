#include "lib/capi/boundary.hpp"

#include <barehca/device.hpp>
#include <cstdio>

namespace barehca::capi {
namespace {

/// Of a fixed size, so that recording an error cannot fail too.
struct LastError {
  std::array<char, 1024> message{};
  int32_t firmware_status = -1;
};

thread_local LastError last_error;

int record(int code, const char* message, int32_t firmware_status = -1) noexcept {
  std::snprintf(last_error.message.data(), last_error.message.size(), "%s", message);
  last_error.firmware_status = firmware_status;
  return code;
}

}  // namespace

int record_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    const auto status = error.firmware_status();
    return record(error.code().value(), error.what(), status ? *status : -1);
  } catch (const std::system_error& error) {
    return record(error.code().value(), error.what());
  } catch (const std::bad_alloc&) {
    return record(ENOMEM, "out of memory");
  } catch (const std::exception& error) {
    return record(EIO, error.what());
  }
}

u32 checked_size(const void* structure, const char* name) {
  constexpr u32 largest = 4096;
  const auto size = load<u32>(&required(static_cast<const u8*>(structure), name));
  if (size == 0 || size % sizeof size != 0 || size > largest) {
    fail(std::errc::invalid_argument, "{}->size is {}; set it to the structure's sizeof", name, size);
  }
  return size;
}

void read_growing(const void* from, void* into, u32 known_size, const char* name) {
  const ConstBytes given{static_cast<const u8*>(from), checked_size(from, name)};
  const std::size_t common = std::min<std::size_t>(given.size(), known_size);
  const ConstBytes unknown = given.subspan(common);
  if (std::any_of(unknown.begin(), unknown.end(), [](u8 byte) { return byte != 0; })) {
    fail(std::errc::argument_list_too_long,
         "{} has {} bytes, and sets a field past the {} that release {} knows; upgrade barehca", name,
         given.size(), known_size, version());
  }
  std::memcpy(into, from, common);
}

void write_growing(void* into, const void* from, u32 known_size) noexcept {
  const auto size = load<u32>(into);
  const u32 common = std::min(size, known_size);
  std::memset(into, 0, size);
  std::memcpy(into, from, common);
  store(into, common);
}

}  // namespace barehca::capi

const char* bhca_version() { return barehca::version(); }

const char* bhca_last_error() { return barehca::capi::last_error.message.data(); }

int32_t bhca_last_firmware_status() { return barehca::capi::last_error.firmware_status; }
