# The hooks enter processes that have their own protobuf, Abseil and Zstandard, so they link none.
npusan_sources(sources hooks)
add_library(npusan_recorder SHARED ${sources})
target_link_libraries(npusan_recorder PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(npusan_recorder PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hooks/exports.map LINKER:--no-undefined)
add_dependencies(product npusan_recorder)

npusan_sources(sources collector)
add_library(npusan_collector STATIC ${sources})
target_link_libraries(npusan_collector PUBLIC npusan_trace npusan_process
                                       PRIVATE npusan_symbols absl::cleanup Threads::Threads)
