# From text to plans and automata. None of this sees LLVM.
file(GLOB sources CONFIGURE_DEPENDS support/*.c syntax/*.c bind/*.c plan/*.c pattern/*.c)
add_library(weir_front STATIC ${sources})
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
target_link_libraries(weir_front PUBLIC weir_runtime PRIVATE ${UTF8PROC_LIBRARY})
include(syntax/Grammar.cmake)
