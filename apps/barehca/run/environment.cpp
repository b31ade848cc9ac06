#include "apps/barehca/run/environment.hpp"

#include <dlfcn.h>

#include <array>
#include <barehca/device.hpp>
#include <filesystem>

#include "apps/barehca/output.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli {
namespace {

namespace fs = std::filesystem;

/// Each is libbarehca-NAME.so, and is built in lib/compat/NAME.
constexpr std::array drop_ins{"ibverbs", "rdmacm", "umad"};

fs::path library_folder() {
  Dl_info library{};
  ::dladdr(version(), &library);  // the text lies in the library
  return fs::canonical(library.dli_fname).parent_path();
}

std::optional<fs::path> find_drop_in(const char* name) {
  const fs::path installed = library_folder();
  for (const fs::path& folder : {installed, installed.parent_path() / "lib" / "compat" / name}) {
    if (fs::path file = folder / fmt::format("libbarehca-{}.so", name); fs::exists(file)) return file;
  }
  return std::nullopt;
}

void preload(const std::string& file) {
  if (file.find_first_of(" :") != std::string::npos) {
    fail(std::errc::invalid_argument,
         "LD_PRELOAD cannot name {}, which has a space or a colon in it; install barehca elsewhere", file);
  }
  const char* const others = std::getenv("LD_PRELOAD");
  const std::string all = others != nullptr && *others != '\0' ? fmt::format("{}:{}", file, others) : file;
  ::setenv("LD_PRELOAD", all.c_str(), 1);
}

}  // namespace

void export_device(const std::string& device, const std::optional<IpInterface>& ip) {
  ::setenv("BAREHCA_DEVICE", device.c_str(), 1);
  if (ip) ::setenv("BAREHCA_IP", ip->text().c_str(), 1);
  for (const char* name : drop_ins) {
    if (const auto file = find_drop_in(name)) {
      preload(*file);
    } else {
      tell(fmt::format("libbarehca-{}.so is not in {}, so programs that need it will find no device", name,
                       library_folder().string()));
    }
  }
}

}  // namespace barehca::cli
