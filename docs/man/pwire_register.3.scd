pwire_register(3)

# NAME

pwire_register, pwire_unregister, pwire_probe_function, pwire_unprobe_function,
pwire_probe_named, pwire_unprobe_named, pwire_synchronize - a program's own probes

# SYNOPSIS

```
#include <probewire/probewire.h>

int pwire_register(provider, name, probe, void *data);
int pwire_unregister(provider, name, probe, void *data);

typedef void pwire_call_probe(void *data, const struct pwire_call *call);
int pwire_probe_function(void *function, pwire_call_probe *on_entry,
                         pwire_call_probe *on_return, void *data);
int pwire_unprobe_function(void *function, pwire_call_probe *on_entry,
                           pwire_call_probe *on_return, void *data);
int pwire_probe_named(const char *name, pwire_call_probe *on_entry,
                      pwire_call_probe *on_return, void *data);
int pwire_unprobe_named(const char *name, pwire_call_probe *on_entry,
                        pwire_call_probe *on_return, void *data);

int pwire_synchronize(void);
```

# DESCRIPTION

A tracepoint's _probe_ returns nothing, and takes _data_ and then the fields. Any
other type does not compile. Probes run on the thread that fires, in the order
of their registration. One may be registered before any module with a site is
loaded, and stays when such modules come and go.

After it is unregistered a probe may still be running. Once
*pwire_synchronize*() has returned 0 it is not, and never will: its data may be
freed and its code unloaded. A probe may register and unregister, and may throw
if the site was compiled with exceptions. It must not leave by *longjmp*(3).

## Functions

_function_ must be built with *-fpatchable-function-entry=5*. Either probe may
be NULL. _call_ holds the _function_, its _return_address_, and the registers
_integers_[6] and _reals_[8]: the arguments on entry, and the result on return.
Remove these probes before the function's module is unloaded, or use a name.

*pwire_probe_named*() takes a symbol, mangled for C++, or _symbol@file_ for one
module only, by the base name of its file. The probes go on each function of
that name, static ones too unless the file is stripped: in the modules that are
loaded now, and in each later one before its constructors run. So they may come
before their module, and they stay when it is unloaded and loaded again. It is
no error if nothing has the name yet. The module needs nothing but the sled.

To hear of modules, the library diverts the function that the loader calls for
debuggers. A recorder that attaches after that does not see later modules. Under
a debugger that has a breakpoint there, the probes reach only the modules that
are loaded already, and standard error says so.

No probe on a function runs inside another probe. _on_return_ does not run for a
call that is left by an exception or *longjmp*, that began before it was
registered, that ends a row of over 16 tail calls between probed functions, or
whose caller has no frame table; nor where the caller handles exceptions with
nongnu libunwind. The function must not read its own return address.

# ERRORS

*EEXIST*
	It is registered already with this _data_, or the tracepoint is in use
	with another prototype.

*ENOENT*
	It is not registered.

*ENOEXEC*
	The function has no sled.

*EDEADLK*
	*pwire_synchronize*() was called from a probe.

See also *probewire*(7).

# OVERHEAD

A probe on a tracepoint costs an indirect call and two plain stores, which
*scripts/bench probes* measures. A probe on a function also saves the vector
registers, and takes a page for its stub. The first probe to come and the last
to go cost two *mprotect*(2) calls a site.

# SEE ALSO

*probewire*(7), *pwire_trace*(3)
