set(sources)
foreach(schema trace timeline)
  set(generated ${PROJECT_BINARY_DIR}/generated/proto/${schema}.pb)
  add_custom_command(
    OUTPUT ${generated}.cc ${generated}.h
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/generated
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR}/generated
            ${CMAKE_CURRENT_SOURCE_DIR}/${schema}.proto
    DEPENDS ${schema}.proto)
  list(APPEND sources ${generated}.cc)
endforeach()
add_library(npusan_proto STATIC ${sources})
target_link_libraries(npusan_proto PUBLIC protobuf::libprotobuf-lite)
add_dependencies(generated_sources npusan_proto)
