# weir_embed_bitcode(TARGET SOURCE...) compiles each source to bitcode, and adds it to TARGET as
# the bytes from bitcode_NAME to bitcode_NAME_end. Its property WEIR_BITCODE lists the files.
#
# The bitcode is always optimised and always for the baseline CPU, or it would not inline. ThinLTO's
# first half leaves loops rolled, for when their bounds are known.
function(weir_embed_bitcode target)
  set(assembly "")
  foreach(source IN LISTS ARGN)
    get_filename_component(name ${source} NAME_WE)
    set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/${name}.bc)
    add_custom_command(
      OUTPUT ${bitcode}
      COMMAND ${WEIR_CLANG} -std=c17 -D_GNU_SOURCE -O2 -flto=thin -fPIC -fno-strict-aliasing -fno-stack-protector
              -fno-ident -Wall -Wextra -Wno-missing-field-initializers -Werror -I${PROJECT_SOURCE_DIR}
              -I${PROJECT_SOURCE_DIR}/runtime/include -MD -MF ${bitcode}.d -c ${source} -o ${bitcode}
      DEPENDS ${source}
      DEPFILE ${bitcode}.d
      VERBATIM)
    list(APPEND bitcodes ${bitcode})
    string(APPEND assembly
           ".globl bitcode_${name}, bitcode_${name}_end\n.balign 16\n"
           "bitcode_${name}: .incbin \"${bitcode}\"\nbitcode_${name}_end:\n")
  endforeach()
  set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/bitcode.s)
  file(CONFIGURE OUTPUT ${wrapper} CONTENT
       ".section .rodata\n${assembly}.section .note.GNU-stack,\"\",%progbits\n")
  set_source_files_properties(${wrapper} PROPERTIES OBJECT_DEPENDS "${bitcodes}")
  target_sources(${target} PRIVATE ${wrapper})
  set_target_properties(${target} PROPERTIES WEIR_BITCODE "${bitcodes}")
endfunction()
