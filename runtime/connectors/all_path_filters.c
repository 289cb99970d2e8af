/* Nothing else may be defined here: a compiled executable has a list of its own, and then the
 * linker leaves this file out, with the library that only it leads to. */
#include "runtime/connectors/file_list.h"

const RtPathFilter *const rt_path_filters[] = {&rt_regex_path_filter, NULL};
