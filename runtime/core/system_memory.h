/* The allocator of a query whose host gave none. Large blocks lie in huge pages: a table of a
 * million keys otherwise spends most of its time on page faults and misses of the TLB. */
#pragma once

#include <stddef.h>

/* As weir_allocator's resize. */
void *rt_system_resize(void *block, size_t old_size, size_t new_size);
void *rt_system_allocate_zeroed(size_t size);
