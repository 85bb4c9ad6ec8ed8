# The simulator's libraries have the vendor's names, so they live apart from lib/.
set(runtime_folder ${PROJECT_BINARY_DIR}/lib/npusan/simulator)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${runtime_folder})
include_directories(include)

# The plugin must be built against the LLVM of the clang that loads it.
find_program(NPUSAN_LLVM_CONFIG llvm-config-19 REQUIRED)
execute_process(COMMAND ${NPUSAN_LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm_root
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(Boost REQUIRED COMPONENTS context)

npusan_sources(sources compiler toolkit)
add_library(npusan_compiler STATIC ${sources})
target_link_libraries(npusan_compiler PUBLIC npusan_process npusan_isa Threads::Threads)
target_compile_definitions(npusan_compiler PRIVATE NPUSAN_LLVM_TOOLS="${llvm_root}/bin")

add_subdirectory(cases)
add_subdirectory(sweep)
add_subdirectory(aclnn)

npusan_sources(sources plugin)
add_library(npusan_plugin MODULE ${sources})
target_include_directories(npusan_plugin SYSTEM PRIVATE ${llvm_root}/include)
target_compile_options(npusan_plugin PRIVATE -O1)

npusan_sources(sources core)
add_library(npusan_aicore SHARED ${sources})
set_target_properties(npusan_aicore PROPERTIES CXX_VISIBILITY_PRESET default)
target_compile_options(npusan_aicore PRIVATE -O3 -fno-math-errno -fno-semantic-interposition)
target_link_libraries(npusan_aicore PRIVATE npusan_isa npusan_symbols Boost::context)
target_link_options(npusan_aicore PRIVATE LINKER:-Bsymbolic)

add_subdirectory(runtime)

npusan_sources(sources rtc)
add_library(npusan_rtc OBJECT ${sources})
target_compile_options(npusan_rtc PRIVATE -O1)
target_link_libraries(ascendcl PRIVATE npusan_rtc ${CMAKE_DL_LIBS})

add_library(npusan_launch STATIC launch/launch.cc)
set_target_properties(npusan_launch PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${runtime_folder})

add_executable(generate_builtins generator/generate_builtins.cc)
set_target_properties(generate_builtins PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
target_link_libraries(generate_builtins PRIVATE npusan_isa absl::strings)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS include/*)
add_custom_command(
  OUTPUT ${runtime_folder}/include/npusan/builtins.h
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/include
          ${runtime_folder}/include
  COMMAND generate_builtins ${runtime_folder}/include/npusan/builtins.h
          ${PROJECT_SOURCE_DIR}/common/isa
  DEPENDS generate_builtins ${headers})
add_custom_target(simulator ALL DEPENDS ${runtime_folder}/include/npusan/builtins.h)
add_dependencies(simulator npusan_plugin ascendcl npusan_launch tiling_api)
add_dependencies(product simulator)

# The package that find_package(ASC) finds when CMAKE_PREFIX_PATH names the build tree.
file(GLOB package_files CONFIGURE_DEPENDS cmake/*.cmake)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/cmake/ASC)
foreach(file ${package_files})
  configure_file(${file} ${PROJECT_BINARY_DIR}/lib/cmake/ASC/ COPYONLY)
endforeach()
