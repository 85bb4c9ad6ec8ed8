find_package(nlohmann_json REQUIRED)
npusan_sources(sources .)
target_sources(npusan_compiler PRIVATE ${sources})
target_link_libraries(npusan_compiler PRIVATE nlohmann_json::nlohmann_json)
