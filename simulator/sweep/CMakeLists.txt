npusan_sources(sources .)
add_library(npusan_sweep STATIC ${sources})
target_link_libraries(npusan_sweep PUBLIC npusan_compiler npusan_analyzer PRIVATE npusan_symbols)
# Its time goes to the programs that it starts.
target_compile_options(npusan_sweep PRIVATE -O1)
