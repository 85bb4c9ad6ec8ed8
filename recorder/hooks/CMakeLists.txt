# The hooks enter processes that have their own protobuf, Abseil and Zstandard, so they link none.
npusan_sources(sources . ../startup)
add_library(npusan_recorder SHARED ${sources})
target_link_libraries(npusan_recorder PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(npusan_recorder PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
target_compile_options(npusan_recorder PRIVATE -ftls-model=initial-exec)
