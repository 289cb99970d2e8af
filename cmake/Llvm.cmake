# Finds LLVM 19 and the clang of the same release: LLVM cannot read a later clang's bitcode.
find_program(WEIR_LLVM_CONFIG NAMES llvm-config-19 llvm-config REQUIRED)

function(weir_llvm_config variable)
  execute_process(COMMAND ${WEIR_LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

weir_llvm_config(llvm_version --version)
if(NOT llvm_version MATCHES "^19\\.")
  message(FATAL_ERROR "weir needs LLVM 19, but ${WEIR_LLVM_CONFIG} is ${llvm_version}. "
                      "Install llvm-19-dev and clang-19, or set WEIR_LLVM_CONFIG.")
endif()
weir_llvm_config(llvm_bin --bindir)
weir_llvm_config(llvm_include --includedir)
find_program(WEIR_CLANG clang PATHS ${llvm_bin} NO_DEFAULT_PATH REQUIRED)
find_program(WEIR_LLVM_NM llvm-nm PATHS ${llvm_bin} NO_DEFAULT_PATH REQUIRED)

add_library(weir_llvm INTERFACE)
target_include_directories(weir_llvm SYSTEM INTERFACE ${llvm_include})

# Loading the shared library takes as long as matching a million rows, on every run.
option(WEIR_STATIC_LLVM "Link LLVM into the weir command" ON)
if(WEIR_STATIC_LLVM AND NOT WEIR_SANITIZE)
  weir_llvm_config(llvm_libraries --link-static --libfiles orcjit passes native bitreader linker)
  separate_arguments(llvm_libraries UNIX_COMMAND "${llvm_libraries}")
  find_library(WEIR_ZLIB_LIBRARY z REQUIRED)
  find_library(WEIR_ZSTD_LIBRARY zstd REQUIRED)
  target_link_libraries(weir_llvm INTERFACE ${llvm_libraries} ${WEIR_ZLIB_LIBRARY} ${WEIR_ZSTD_LIBRARY})
  target_link_options(weir_llvm INTERFACE -fuse-ld=lld -B${llvm_bin} -no-pie -static-libstdc++
                      LINKER:--gc-sections)
else()
  weir_llvm_config(llvm_libraries --link-shared --libfiles)
  target_link_libraries(weir_llvm INTERFACE ${llvm_libraries})
endif()
