probewire(7)

# NAME

probewire - tracepoints, markers and static keys for C and C++ programs

# SYNOPSIS

```
#include <probewire/probewire.h>

const char *pwire_error(void);

cc ... $(pkg-config --cflags --libs probewire)
```

# DESCRIPTION

A site is one nop while it is off, and its arguments are then not evaluated. The
library turns it into a jump while other threads run through it. It starts no
thread, stops none, and needs no daemon or recorder.

Sites may run on any thread and in signal handlers. They take no lock and keep
*errno*. The functions that switch them are thread-safe but not
async-signal-safe. They return 0 or a negative *errno* value, and
*pwire_error*() then gives the cause, until the thread's next failure.

A module's sites work from its constructors of priority 102 on.

# MACROS

*PWIRE_DISABLE*
	Defined before the header, it compiles everything out, and the library
	need not be linked. Types are still checked. Keys become variables, and
	the functions that register probes return *-ENOSYS*.

*PWIRE_USDT*
	Defined before the header, it makes each tracepoint a USDT probe too, for
	gdb, perf and bpftrace. A site then also tests a semaphore. Each argument
	has 64 bits: those of a double for a real number, and the address of the
	*struct pwire\_bytes* for an array.

*PWIRE_NOTRACE*
	An attribute that keeps a function out of function tracing. It works by a
	section, so under g++ it belongs on only one declaration of a function,
	and g++ before 14 ignores it on a template.

# STATIC LINKING

Each copy of _libprobewire.a_ that the dynamic linker does not merge with
another has its own probes, keys and list of tracepoints. A recorder sees them
all, and a second prototype of a tracepoint is refused across copies too. For probes that reach across modules, link the shared library.

# OVERHEAD

A site that is off is one nop. One that is on costs:

@figures ^Tracepoints.*: (an event|bytes|a marker|an empty callback|passing|recording a value)

# ERRORS

*EACCES*
	A security policy forbids changing code, or *membarrier*(2).

*EBUSY*
	A debugger or another tracer has changed a site. Or a function is being
	recorded, its sled crosses a boundary of 16 bytes, and the process has had
	a second thread.

A failure while a module is loaded has no caller, and goes to standard error.

# SEE ALSO

*probewire*(1), *pwire_trace*(3), *pwire_register*(3), *pwire_mark*(3), *pwire_key_set*(3),
*pwire_hist_new*(3)
