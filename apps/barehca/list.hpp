#pragma once

namespace barehca::cli {

struct ListOptions {
  bool json = false;
};

void run_list(const ListOptions& options);

}  // namespace barehca::cli
