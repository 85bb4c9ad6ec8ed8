#include "recorder/hooks/originals.h"

#include <dlfcn.h>

#include <initializer_list>

namespace npusan::recorder {

void* FindOriginal(const char* name) {
  if (void* next = dlsym(RTLD_NEXT, name)) return next;
  // RTLD_NEXT does not see a runtime that came in through dlopen with RTLD_LOCAL.
  for (const char* library : {"libruntime.so", "libacl_rt_impl.so", "libascendcl_impl.so",
                              "libacl_rt.so", "libascendcl.so", "libascend_dump.so"}) {
    // The handle stays open, so that the function does too.
    void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (void* found = handle == nullptr ? nullptr : dlsym(handle, name)) return found;
  }
  return nullptr;
}

}  // namespace npusan::recorder
