#include "runtime/connectors/library.h"

#include <dlfcn.h>

/* Other threads may be calling through the table, so a second load writes nothing. */
bool rt_library_load(const RtLibrary *library, RtIo *io)
{
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_NODELETE);
    if (!handle)
        return rt_io_fail(io, "%s; install it, as with: apt install %s", dlerror(),
                          library->package);
    void **functions = (void **)library->functions;
    for (size_t i = 0; library->names[i]; i++) {
        if (!functions[i])
            functions[i] = dlsym(handle, library->names[i]);
        if (!functions[i])
            return rt_io_fail(io, "%s is too old: it has no %s", library->file, library->names[i]);
    }
    return true;
}
