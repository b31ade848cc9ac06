/* Preloaded into QEMU 7.2, to keep it from crashing.
 *
 * When the guest turns the IOMMU on or off, the proxy device lets go of QEMU's global lock in the middle of
 * that register write, and another thread frees the register's "subpage". The write then ends by following a
 * pointer in it, which is null unless the memory has been used again. So blocks of a subpage's size are freed
 * late. */
#include <malloc.h>
#include <stdatomic.h>

enum { subpage_table_bytes = 8192, most_header_bytes = 1024, blocks_kept = 2048 };

void __libc_free(void* block); /* NOLINT(bugprone-reserved-identifier): glibc's name for its own free() */

__attribute__((visibility("default"))) void free(void* block) {
  static _Atomic(void*) kept[blocks_kept];
  static atomic_uint next;
  const size_t bytes = malloc_usable_size(block);
  if (bytes > subpage_table_bytes && bytes <= subpage_table_bytes + most_header_bytes) {
    block = atomic_exchange(&kept[next++ % blocks_kept], block);
  }
  __libc_free(block);
}
