# shellcheck disable=SC2154 # the _psym_* tables are written from psym's own, above these lines

_psym_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$*" -- "$current")
}

# Prints the name of the argument that the flag $1 takes; fails if it takes none.
_psym_argument() {
	[[ " ${_psym_flags[$command]}" =~ \ "$1"=([^ ]*) ]] && echo "${BASH_REMATCH[1]}"
}

# Without an offer, the shell falls back on file names.
_psym_value() {
	local setting=${1#--} argument
	setting=PSAMP_${setting^^}
	argument=$(_psym_argument "$1")
	if [[ ${_psym_choices[${setting//-/_}]:-} ]]; then
		_psym_offer "${_psym_choices[${setting//-/_}]//,/ }"
	elif [[ $argument == FORMAT ]]; then
		_psym_offer folded flamegraph pprof speedscope firefox perf-script callgrind
	elif [[ $1 == --sort ]]; then
		_psym_offer self total
	elif [[ $argument == EVENT* ]]; then
		_psym_offer "$_psym_events"
	elif [[ $argument != *DIR* && $argument != *FILE* ]]; then
		compopt +o default 2>/dev/null
	fi
}

# Prints the position of the command to run, if the cursor has reached it.
_psym_program_position() {
	local i word
	for ((i = 2; i <= COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		if [[ $word != -* ]]; then
			echo "$i" && return
		elif [[ $word == -- ]] && ((i < COMP_CWORD)); then
			echo $((i + 1)) && return
		elif _psym_argument "$word" >/dev/null; then
			[[ ${COMP_WORDS[++i]:-} == = ]] && ((i++))
		fi
	done
}

_psym() {
	local command=${COMP_WORDS[1]} current=${COMP_WORDS[COMP_CWORD]} position='' flags
	local previous=${COMP_WORDS[COMP_CWORD - 1]}
	COMPREPLY=()
	if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		_psym_offer "${!_psym_flags[@]}"
		return
	fi
	[[ $command && ${_psym_flags[$command]:-} ]] || return
	[[ $_psym_runs_program == *" $command "* ]] && position=$(_psym_program_position)
	[[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $current == = ]] && current=''

	if [[ $position ]] && declare -F _command_offset >/dev/null; then
		_command_offset "$position"
	elif [[ $position == "$COMP_CWORD" ]]; then
		mapfile -t COMPREPLY < <(compgen -c -- "$current")
	elif [[ $position ]]; then
		return
	elif _psym_argument "$previous" >/dev/null; then
		_psym_value "$previous"
	elif [[ $current == -* ]]; then
		read -ra flags <<<"${_psym_flags[$command]}"
		_psym_offer "${flags[@]%%=*}"
	fi
}

complete -o default -F _psym psym
