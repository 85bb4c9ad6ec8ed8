find_package(CLI11 REQUIRED)
add_executable(npusan main.cc check_command.cc commands.cc completion.cc insight_commands.cc
                      inspect_commands.cc merge_command.cc report_arguments.cc)
target_link_libraries(npusan PRIVATE CLI11::CLI11 npusan_analyzer)
target_compile_definitions(npusan PRIVATE NPUSAN_RECORDER=$<BOOL:${NPUSAN_RECORDER}>
                                          NPUSAN_SIMULATOR=$<BOOL:${NPUSAN_SIMULATOR}>)
if(NPUSAN_RECORDER)
  target_sources(npusan PRIVATE doctor_command.cc record_arguments.cc record_command.cc
                                run_command.cc ../doctor/doctor.cc ../doctor/runtime_trial.cc)
  target_link_libraries(npusan PRIVATE npusan_collector ${CMAKE_DL_LIBS})
endif()
if(NPUSAN_SIMULATOR)
  target_sources(npusan PRIVATE case_command.cc case_results.cc cc_command.cc toolkit_command.cc)
  target_link_libraries(npusan PRIVATE npusan_compiler)
endif()
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O1)
add_dependencies(product npusan)
