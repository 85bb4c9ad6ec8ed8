find_package(Iconv REQUIRED)
find_package(nlohmann_json REQUIRED)

# Plug-ins link this too, so it may call nothing but the standard library and the instruction set.
add_library(npusan_wording STATIC wording.cc host_wording.cc sync_wording.cc)
target_link_libraries(npusan_wording PUBLIC npusan_isa)

npusan_sources(sources .)
list(FILTER sources EXCLUDE REGEX "wording\\.cc$")
add_library(npusan_analyzer STATIC ${sources})
# These run for each instruction of a trace. Elsewhere -O3 only slows the build.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT NPUSAN_SANITIZE)
  npusan_sources(hot replay/simd replay/history replay/definedness replay/launch)
  set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS -O3)
endif()
target_link_libraries(npusan_analyzer PUBLIC npusan_wording npusan_trace
  PRIVATE nlohmann_json::nlohmann_json Threads::Threads Iconv::Iconv ${CMAKE_DL_LIBS})
