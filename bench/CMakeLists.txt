set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(gen-ticks gen-ticks.c)

add_executable(by-hand by-hand.c)
set_target_properties(by-hand PROPERTIES EXCLUDE_FROM_ALL ON)
target_compile_options(by-hand PRIVATE -O3 -march=native)
