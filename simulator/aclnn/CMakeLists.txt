# Linked into a program that calls aclnn pairs, in place of the vendor's libnnopbase.
add_library(npusan_aclnn STATIC executor.cc objects.cc ../cases/element_type.cc)
target_compile_options(npusan_aclnn PRIVATE -O1)
set_target_properties(npusan_aclnn PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${runtime_folder})
add_dependencies(product npusan_aclnn)
