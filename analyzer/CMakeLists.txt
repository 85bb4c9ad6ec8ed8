find_package(Iconv REQUIRED)
find_package(nlohmann_json REQUIRED)
npusan_sources(sources .)
add_library(npusan_analyzer STATIC ${sources})
target_link_libraries(npusan_analyzer PUBLIC npusan_trace
  PRIVATE nlohmann_json::nlohmann_json Threads::Threads Iconv::Iconv ${CMAKE_DL_LIBS})
