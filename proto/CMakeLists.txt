set(generated ${PROJECT_BINARY_DIR}/generated/proto/trace.pb)
add_custom_command(
  OUTPUT ${generated}.cc ${generated}.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/generated
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR}/generated
          ${CMAKE_CURRENT_SOURCE_DIR}/trace.proto
  DEPENDS trace.proto)
add_library(npusan_proto STATIC ${generated}.cc)
target_link_libraries(npusan_proto PUBLIC protobuf::libprotobuf-lite)
add_dependencies(generated_sources npusan_proto)
