probewire-mount(1)

@head

# DESCRIPTION

Offers the commands of *probewire-ctl*(1) as files in _DIR_, under the names
that the kernel's tracefs has. It runs until it is interrupted, the folder is
unmounted or the tracing ends.

@options

# OVERHEAD

None for the traced program, beyond that of the changes that are written.

# SEE ALSO

*probewire*(1), *probewire-ctl*(1), *fusermount3*(1), _control.md_
