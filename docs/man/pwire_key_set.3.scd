pwire_key_set(3)

# NAME

PWIRE_KEY, pwire_key_is_on, pwire_key_set - flags that cost a nop to test

# SYNOPSIS

```
#include <probewire/probewire.h>

PWIRE_KEY(provider, name);

int pwire_key_is_on(provider, name);
int pwire_key_set(provider, name, int on);
```

# DESCRIPTION

*PWIRE_KEY*() declares a flag outside any function, usually in a header. It
starts off, and all modules that declare the name share it, later ones too.

When *pwire_key_set*() returns 0, every thread sees the new value. Until then,
two tests of one key may disagree. After a failure the key is as it was;
*probewire*(7) lists the errors.

# OVERHEAD

A test is a nop while the key is off and a jump while it is on. A change costs
two *mprotect*(2) calls a site, and interrupts the threads that are running.

# SEE ALSO

*probewire*(7)
