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

local is_first=$((CURRENT == 2)) subcommand=
((is_first)) || subcommand=$words[2]

case $subcommand in
# @commands
esac
