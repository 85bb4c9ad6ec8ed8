# The hooks enter processes that have their own protobuf, Abseil and Zstandard, so they link none.
npusan_sources(sources . ../startup)
# The library enters every process, so size matters more than speed but on the path of each call.
npusan_sources(small . ../startup)
list(FILTER small EXCLUDE REGEX "/(call_stack|channel|launches|process_notes|recording)[.]cc$")
set_source_files_properties(${small} PROPERTIES COMPILE_OPTIONS -Os)
add_library(npusan_recorder SHARED ${sources})
target_link_libraries(npusan_recorder PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(npusan_recorder PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined
  LINKER:--gc-sections)
target_compile_options(npusan_recorder PRIVATE -ftls-model=initial-exec -ffunction-sections
  -fdata-sections)
