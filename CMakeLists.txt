cmake_minimum_required(VERSION 3.22)
project(Weir VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A compiler from streaming SQL to native code")

option(WEIR_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WEIR_WERROR "Treat compiler warnings as errors" OFF)
option(WEIR_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE WEIR_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-semantic-interposition
                    $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>
                    $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions> $<$<BOOL:${WEIR_WERROR}>:-Werror>)
if(WEIR_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
                      -Og)
  add_compile_definitions(XXH_NO_INLINE_HINTS=1) # gcc cannot honour them at -Og
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Llvm.cmake)
include(cmake/WeirAddQuery.cmake)

add_subdirectory(runtime)
add_subdirectory(compiler)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(bench)
endif()
if(WEIR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
