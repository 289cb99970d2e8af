# libweir.so: the members of the archive, with only what programs and compiled queries use exported.
set(header ${PROJECT_SOURCE_DIR}/runtime/include/weir.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(STRINGS ${header} definition REGEX "^#define WEIR_ABI_VERSION ")
string(REGEX MATCH "[0-9]+" abi_version "${definition}")

set(exports ${PROJECT_BINARY_DIR}/exports.map)
add_custom_command(
  OUTPUT ${exports}
  COMMAND ${CMAKE_COMMAND} -DNM=${WEIR_LLVM_NM} "-DBITCODE=$<TARGET_PROPERTY:weir_back,WEIR_BITCODE>"
          -DOUTPUT=${exports} -P ${CMAKE_CURRENT_LIST_DIR}/WriteExports.cmake
  DEPENDS weir_back ${CMAKE_CURRENT_LIST_DIR}/WriteExports.cmake
  VERBATIM)

add_library(weir_runtime_shared SHARED ${exports})
add_library(Weir::runtime_shared ALIAS weir_runtime_shared)
set_target_properties(weir_runtime_shared PROPERTIES
  OUTPUT_NAME weir EXPORT_NAME runtime_shared SOVERSION ${abi_version} LINKER_LANGUAGE C
  LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(weir_runtime_shared
                           INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>)
target_link_options(weir_runtime_shared PRIVATE LINKER:--version-script=${exports},--gc-sections)
target_link_libraries(weir_runtime_shared
                      PRIVATE -Wl,--whole-archive weir_runtime -Wl,--no-whole-archive PUBLIC m)
