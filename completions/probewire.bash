# bash completion for probewire
# shellcheck shell=bash

# Sets `options` for a command, as NAME or NAME=WHAT, and what its `operands` are.
_probewire_describe() {
	case $1 in
	# @commands
	*) return 1 ;;
	esac
}

# Sessions differ in the commands that they take, so the one on the line is asked.
_probewire_verbs() {
	[[ ${COMP_WORDS[*]} =~ \ (-p|--pid)[\ =]*([0-9]+) ]] &&
		"${COMP_WORDS[0]}" ctl -p "${BASH_REMATCH[2]}" help 2>/dev/null | cut -d ' ' -f 1
}

_probewire_offer() {
	local what=$1 word=$2 found
	case $what in
	file | folder | program) compopt -o filenames 2>/dev/null ;;
	esac
	case $what in
	file) found=$(compgen -f -- "$word") ;;
	folder) found=$(compgen -d -- "$word") ;;
	program) found=$(compgen -c -- "$word") ;;
	pid) found=$(cd /proc && compgen -G "${word:-[0-9]}*" -X '*[!0-9]*') ;;
	verb) found=$(compgen -W "$(_probewire_verbs)" -- "$word") ;;
	*) found=$(compgen -W "${what//|/ }" -- "$word") ;;
	esac
	[[ -z $found ]] || mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY <<<"$found"
}

_probewire() {
	local current=${COMP_WORDS[COMP_CWORD]} options operands option awaited word first=1 i
	local has_ended=false
	COMPREPLY=()

	if ((COMP_CWORD > 1)) && _probewire_describe "${COMP_WORDS[1]}"; then
		first=2
	else
		_probewire_describe ''
	fi

	for ((i = first; i < COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		if [[ $word == [=:@] ]]; then
			# bash splits words at these. What follows belongs to the word before.
			awaited=${awaited:-=}
		elif [[ $awaited ]]; then
			awaited=
		elif ! $has_ended && [[ $word == -- ]]; then
			has_ended=true
		elif ! $has_ended && [[ $word == -?* ]]; then
			for option in "${options[@]}"; do
				[[ $option != "$word"=* ]] || awaited=${option#"$word"}
			done
		elif [[ $operands == program ]]; then
			operands=file has_ended=true
		elif [[ $operands == verb ]]; then
			operands=
		fi
	done

	if [[ $awaited ]]; then
		_probewire_offer "${awaited#=}" "${current#=}"
	elif ! $has_ended && [[ $current == -* ]]; then
		_probewire_offer "${options[*]%%=*}" "$current"
	else
		((COMP_CWORD > 1)) || _probewire_offer '@names' "$current"
		# Every program in PATH would bury the commands.
		((COMP_CWORD == 1 && ${#COMPREPLY[@]})) || _probewire_offer "$operands" "$current"
	fi
}

complete -F _probewire probewire
