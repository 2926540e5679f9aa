pwire_trace(3)

# NAME

PWIRE_TRACEPOINT, PWIRE_ENUM, pwire_trace, pwire_trace_is_on,
pwire_next_tracepoint - typed tracepoints

# SYNOPSIS

```
#include <probewire/probewire.h>

PWIRE_TRACEPOINT(provider, name, (type, field), ...);
PWIRE_ENUM(type, enumerator, ...);

pwire_trace(provider, name, argument, ...);
int pwire_trace_is_on(provider, name);
struct pwire_bytes pwire_bytes_of(const void *data, size_t size);

const struct pwire_tracepoint *
pwire_next_tracepoint(const struct pwire_tracepoint *previous);
```

# DESCRIPTION

*PWIRE_TRACEPOINT*() declares _provider:name_ outside any function, usually in a
header. It needs no definition. *pwire_trace*() fires it, and an argument of the
wrong type does not compile. *pwire_trace_is_on*() is a site with no event, to
guard work that only the tracepoint needs.

There are up to 12 fields. Each is an integer, *bool*, enum, *float*, *double*,
pointer, string (*char \** or *const char \**, which may be NULL), or *struct
pwire_bytes*. After *PWIRE_ENUM*(), anywhere in the module, a field that spells
its type the same way is shown by name.

All declarations of a name in a process must agree on the spelling of the types
and of the fields. The sites of a module that disagrees with one in use stay
off, and standard error gets both prototypes.

*pwire_next_tracepoint*() steps through all that has a site in a loaded module,
markers and keys too, from NULL up to NULL. Each has a _name_, a _prototype_ and
a _kind_, and stays valid when its module is unloaded.

# EXAMPLE

```
enum mode { READ, WRITE };
PWIRE_ENUM(enum mode, READ, WRITE);
PWIRE_TRACEPOINT(disk, io, (enum mode, mode), (struct pwire_bytes, head));

pwire_trace(disk, io, WRITE, pwire_bytes_of(block, 16));
```

# OVERHEAD

Off: a nop of five bytes. Recorded: one read of the clock and a copy of the
fields. *scripts/bench events* measures that as the CPU time of a loop.

# SEE ALSO

*probewire*(7), *pwire_register*(3)
