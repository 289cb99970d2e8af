# A script that writes the shared runtime's version script to OUTPUT. Generated code takes each
# function's signature from the files in BITCODE, so it can call only what they leave undefined.
cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND ${NM} --undefined-only --just-symbol-name ${BITCODE}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ";" functions "${listing}")
list(FILTER functions INCLUDE REGEX "^rt_[a-z0-9_]+$")
list(REMOVE_DUPLICATES functions)

# What the compiler passes to ir_runtime_constant.
set(constants rt_*_node rt_*_format rt_*_list)

set(symbols weir_* ${constants} ${functions})
list(JOIN symbols ";\n    " lines)
file(WRITE ${OUTPUT} "{\n  global:\n    ${lines};\n  local: *;\n};\n")
