#include "recorder/hooks/originals.h"

#include <dlfcn.h>

namespace npusan::recorder {

void* FindIn(std::initializer_list<const char*> libraries, const char* name) {
  if (void* next = dlsym(RTLD_NEXT, name)) return next;
  // RTLD_NEXT does not see a library that came in through dlopen with RTLD_LOCAL.
  for (const char* library : libraries) {
    // The handle stays open, so that the function does too.
    void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (void* found = handle == nullptr ? nullptr : dlsym(handle, name)) return found;
  }
  return nullptr;
}

void* FindOriginal(const char* name) {
  return FindIn({"libruntime.so", "libacl_rt_impl.so", "libascendcl_impl.so", "libacl_rt.so",
                 "libascendcl.so", "libascend_dump.so"},
                name);
}

}  // namespace npusan::recorder
