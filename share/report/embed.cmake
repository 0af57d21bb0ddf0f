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

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/report.html.new "${page}")
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/report.html.new ${CMAKE_CURRENT_BINARY_DIR}/report.html
  ONLY_IF_DIFFERENT)
set_source_files_properties(src/compare/report_page.c PROPERTIES
  COMPILE_DEFINITIONS TX_REPORT_PAGE="${CMAKE_CURRENT_BINARY_DIR}/report.html"
  OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/report.html)
target_link_libraries(texel_core PUBLIC resolv) # for b64_ntop
