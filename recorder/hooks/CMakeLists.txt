# The hooks enter processes that have their own protobuf, Abseil and Zstandard, so they link none.
npusan_sources(sources . ../startup)
# These run once for a kernel or a process, or wait for the device, so size matters more than speed.
npusan_sources(seldom capture watch ../startup)
set_source_files_properties(${seldom} kernels.cc PROPERTIES COMPILE_OPTIONS -Os)
add_library(npusan_recorder SHARED ${sources})
target_link_libraries(npusan_recorder PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(npusan_recorder PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined
  LINKER:--gc-sections)
target_compile_options(npusan_recorder PRIVATE -ftls-model=initial-exec -ffunction-sections
  -fdata-sections)
