# The instruction set needs the standard library only, so that it can enter a user's process.
npusan_sources(isa_sources geometry isa)
add_library(npusan_isa STATIC ${isa_sources})

npusan_sources(system_sources system)
add_library(npusan_system STATIC ${system_sources})
target_link_libraries(npusan_system PUBLIC absl::status absl::statusor absl::strings absl::str_format)

npusan_sources(trace_sources host trace vendor)
add_library(npusan_trace STATIC ${trace_sources})
target_link_libraries(npusan_trace
  PUBLIC npusan_isa npusan_proto npusan_system absl::flat_hash_map absl::flat_hash_set absl::btree
         absl::inlined_vector
  PRIVATE PkgConfig::zstd)

if(NPUSAN_RECORDER OR NPUSAN_SIMULATOR)
  pkg_check_modules(libdw REQUIRED IMPORTED_TARGET GLOBAL libdw libelf)
  npusan_sources(symbol_sources symbols)
  add_library(npusan_symbols STATIC ${symbol_sources})
  target_link_libraries(npusan_symbols PRIVATE PkgConfig::libdw)
  add_library(npusan_process STATIC process/process.cc)
  target_link_libraries(npusan_process PUBLIC npusan_system)
endif()
