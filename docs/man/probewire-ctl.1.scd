probewire-ctl(1)

@head

# DESCRIPTION

Gives one command to a running session, and prints the answer. The command
*help* lists those that the session takes.

@options

# OVERHEAD

A session that gets no command pays nothing for being able to take one.

# SEE ALSO

*probewire*(1), *probewire-record*(1), _control.md_
