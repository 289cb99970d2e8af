/* The files here are compiled to bitcode, and become part of each generated module. */
#pragma once

#define ALWAYS_INLINE __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* A field of a generated struct. */
#define FIELD(Type, record, offset) (*(Type *)((char *)(record) + (offset)))

/* Returns the RtFault of a call that had one. */
#define TRY(call)                \
    do {                         \
        RtFault fault_ = (call); \
        if (UNLIKELY(fault_))    \
            return fault_;       \
    } while (0)
