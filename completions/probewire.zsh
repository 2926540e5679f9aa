#compdef probewire

_probewire_first() {
	local -a subcommands=(
		# @names
	)
	_describe command subcommands || _command_names -e
}

_probewire_program() {
	if ((CURRENT == 1 && is_first)); then _probewire_first; else _normal; fi
}

# Sessions differ in the commands that they take, so the one on the line is asked.
_probewire_verbs() {
	local pid=${opt_args[-p]:-$opt_args[--pid]}
	(($#line == 1)) && compadd -- ${${(f)"$(command probewire ctl -p $pid help 2>/dev/null)"}%% *}
}

local is_first=$((CURRENT == 2)) subcommand=
((is_first)) || subcommand=$words[2]

case $subcommand in
# @commands
esac
