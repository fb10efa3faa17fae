#include "os/own_memory.h"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

namespace runmeter {

void release_idle_pages() {
  const auto release_read_only_segments = [](dl_phdr_info* object, size_t /*size*/, void* /*data*/) {
    const auto page = static_cast<uintptr_t>(getpagesize());
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
      // Only whole pages: one at an edge may also hold writable data.
      const uintptr_t start = (object->dlpi_addr + segment.p_vaddr + page - 1) / page * page;
      const uintptr_t end = (object->dlpi_addr + segment.p_vaddr + segment.p_memsz) / page * page;
      if (end > start)
        madvise(reinterpret_cast<void*>(start), end - start, MADV_DONTNEED);  // NOLINT(performance-no-int-to-ptr)
    }
    return 0;
  };
  malloc_trim(0);
  dl_iterate_phdr(release_read_only_segments, nullptr);
}

}  // namespace runmeter
