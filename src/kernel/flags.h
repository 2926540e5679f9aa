/* flags.h: names a field's bits as the kernel does, by the list in its tracepoint's format. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* From "__print_flags(REC->FIELD, ...)". It is empty if the format has no such thing. */
GArray *kernel_flags_parse(const char *format, const char *field);

/* Such as "GFP_KERNEL|__GFP_ZERO". Bits without a name come last, in hexadecimal. */
char *kernel_flags_format(const GArray *flags, uint64_t value);
