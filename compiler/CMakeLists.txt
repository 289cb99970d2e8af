# From text to plans and automata. None of this sees LLVM.
file(GLOB sources CONFIGURE_DEPENDS support/*.c syntax/*.c bind/*.c plan/*.c pattern/*.c)
add_library(weir_front STATIC ${sources})
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
target_link_libraries(weir_front PUBLIC weir_runtime PRIVATE ${UTF8PROC_LIBRARY})
include(syntax/Grammar.cmake)

# From plans to machine code.
enable_language(ASM)
include(${PROJECT_SOURCE_DIR}/cmake/Bitcode.cmake)
file(GLOB sources CONFIGURE_DEPENDS codegen/*.c backend/*.c)
file(GLOB inline_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/inline/*.c)
add_library(weir_back STATIC ${sources})
target_link_libraries(weir_back PUBLIC weir_front weir_llvm)
weir_embed_bitcode(weir_back ${inline_sources})
