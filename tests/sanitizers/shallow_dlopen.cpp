// oneTBB loads its NUMA library with RTLD_DEEPBIND, which AddressSanitizer refuses. The flag only keeps two versions of
// hwloc apart, and these tests load no other. Later versions of oneTBB drop it likewise, under TBB_ENABLE_SANITIZERS.

#include <dlfcn.h>

extern "C" void* __interceptor_dlopen(const char* file, int flags);

extern "C" void* dlopen(const char* file, int flags) noexcept {
  return __interceptor_dlopen(file, flags & ~RTLD_DEEPBIND);
}
