# The scanner and the parser.
find_package(BISON 3.8 REQUIRED)
find_package(FLEX 2.6 REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated/compiler/syntax)
file(MAKE_DIRECTORY ${generated})
bison_target(parser ${CMAKE_CURRENT_LIST_DIR}/parser.y ${generated}/parser.c
             DEFINES_FILE ${generated}/parser.h COMPILE_FLAGS "-Wall -Werror=conflicts-sr")
flex_target(scanner ${CMAKE_CURRENT_LIST_DIR}/scanner.l ${generated}/scanner.c)

target_sources(weir_front PRIVATE ${BISON_parser_OUTPUTS} ${FLEX_scanner_OUTPUTS})
target_include_directories(weir_front SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
set_source_files_properties(
  ${generated}/parser.c ${generated}/scanner.c PROPERTIES COMPILE_OPTIONS
  "-Wno-missing-prototypes;-Wno-unused-parameter;-Wno-unused-but-set-variable")
