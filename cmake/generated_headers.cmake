# Headers made from other files when CMake runs, which it does again when those change.
set(generated ${PROJECT_BINARY_DIR}/generated/npusan)

# The HTML page, as strings.
set(page ${PROJECT_SOURCE_DIR}/analyzer/report/page)
set(inputs ${page}/page.html ${page}/page.css ${page}/drawings.js ${page}/page.js)
foreach(file ${inputs})
  cmake_path(GET file FILENAME name)
  file(READ ${file} ${name})
endforeach()
file(CONFIGURE OUTPUT ${generated}/page.h @ONLY CONTENT [[
#pragma once
constexpr const char* kPageHtml = R"page(@page.html@)page";
constexpr const char* kPageStyle = R"page(@page.css@)page";
constexpr const char* kPageScript = R"page(@drawings.js@@page.js@)page";
]])

# The version of the plug-in interface is a digest of the code that a plug-in compiles in, so that
# nobody has to remember to raise it. Comments and spacing do not count.
set(NPUSAN_PLUGIN_HEADERS)
set(unread analyzer/plugin.h)
set(interface "")
while(unread)
  list(POP_FRONT unread header)
  if(header IN_LIST NPUSAN_PLUGIN_HEADERS OR header MATCHES "^npusan/")
    continue()
  endif()
  list(APPEND NPUSAN_PLUGIN_HEADERS ${header})
  list(APPEND inputs ${PROJECT_SOURCE_DIR}/${header})
  file(READ ${PROJECT_SOURCE_DIR}/${header} text)
  string(REGEX MATCHALL "#include \"[^\"]+" included "${text}")
  list(TRANSFORM included REPLACE "#include \"" "")
  list(APPEND unread ${included})
  # Ids in the tables never change, but the registers are members of a structure.
  if(header MATCHES "\\.h$|registers")
    string(REGEX REPLACE "//[^\n]*|[ \t\r\n]+" "" text "${text}")
    string(APPEND interface "${text}")
  endif()
endwhile()
string(SHA256 digest "${interface}")
string(SUBSTRING ${digest} 0 8 digest)
file(CONFIGURE OUTPUT ${generated}/plugin_interface.h @ONLY CONTENT [[
#pragma once
#define NPUSAN_PLUGIN_INTERFACE "@PROJECT_VERSION_MAJOR@.@PROJECT_VERSION_MINOR@-@digest@"
]])

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
