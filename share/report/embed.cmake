# Builds the report's page into the program, with its style and scripts inline.
set(folder ${CMAKE_CURRENT_LIST_DIR})
file(GLOB page_sources ${folder}/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_sources})

file(READ ${folder}/index.html page)
foreach(source IN LISTS page_sources)
  get_filename_component(name ${source} NAME)
  file(READ ${source} text)
  string(REPLACE "<link rel=\"stylesheet\" href=\"${name}\">" "<style>\n${text}</style>" page "${page}")
  string(REPLACE "<script src=\"${name}\"></script>" "<script>\n${text}</script>" page "${page}")
endforeach()

string(HEX "${page}" digits)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${digits}")
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/report_page.c
  CONTENT "const char tx_report_page[] = {@characters@ 0};\n" @ONLY)
target_sources(texel_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/report_page.c)
target_link_libraries(texel_core PUBLIC resolv) # for b64_ntop
