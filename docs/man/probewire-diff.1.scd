probewire-diff(1)

@head

# DESCRIPTION

Ranks functions by how much they changed, and allocation sites too if both traces
have them. With *--threshold* it exits 1 on a regression, for use in CI.

@options

# OVERHEAD

None for the program. It reads each trace as *probewire-report*(1) does.

# SEE ALSO

*probewire*(1), *probewire-report*(1), _diff.md_
