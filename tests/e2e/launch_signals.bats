#!/usr/bin/env bats
# Signals, job control and the terminal, with psym between the caller and the command.
#
# Needs: procps tmux
# shellcheck disable=SC2016 # the inner shells expand

load ../support/common

# start COMMAND [MODE]: psym, as $JOB, leads a session and runs list_signals.
start() {
	rm -f signals
	background "$PSYM" "$1" "$WORKLOADS/list_signals" "${@:2}"
	JOB=$!
	wait_until test -e signals
}

has_received() {
	[[ $(paste -sd ' ' signals) == "$1" ]]
}

# psym takes the lowest signal first, so it has dealt with the others when SIGRTMAX ends the command.
assert_received() {
	kill -RTMAX "$JOB"
	wait_until has_ended
	assert_equal "$(paste -sd ' ' signals)" "$1"
}

has_ended() {
	[[ $(ps -o stat= -p "$JOB") != [^Z]* ]]
}

state_is() {
	[[ $(ps -o stat= -p "$1") == "$2"* ]]
}

# An interactive shell in a terminal of its own.
open_terminal() {
	background tmux -S "$WORK/tmux" -f /dev/null -D
	wait_until test -S tmux
	tmux -S tmux new-session -d -c "$WORK" env "PATH=$PATH" 'PS1=$ ' bash --norc
}

type_in() {
	tmux -S tmux send-keys "$@"
}

screen_shows() {
	tmux -S tmux capture-pane -p | grep -E "$1"
}

# start_in_terminal LINE: types it, and finds psym as $JOB.
start_in_terminal() {
	open_terminal
	type_in "$1" Enter
	wait_until test -e signals
	JOB=$(pgrep -x psym -s "$(tmux -S tmux display -p '#{pane_pid}')")
	BACKGROUND_GROUPS+=("$JOB")
}

@test "a signal to the group, or to psym alone, arrives once" {
	for command in record stat; do
		start "$command"
		kill -TERM -- "-$JOB"
		wait_until has_received 15
		kill -HUP "$JOB"
		wait_until has_received "15 1"
		kill -PROF "$JOB"
		wait_until has_received "15 1 27"
		kill -TERM "$JOB"
		assert_received "15 1 27 15"
	done
}

@test "real-time signals arrive as often as they were sent, with their value" {
	start record
	for target in "-$JOB" "-$JOB" "$JOB" "-$JOB" "$JOB"; do
		kill -40 -- "$target"
	done
	/bin/kill -q 7 -41 "$JOB"
	assert_received "40 40 40 40 40 41=7"
}

@test "a signal to each process in turn, as systemd sends it, arrives once" {
	start record
	mapfile -t others < <(pgrep -P "$JOB")
	kill -TERM "$JOB" "${others[@]}"
	assert_received 15
}

@test "a signal sent to psym by its name or its file arrives once" {
	start record
	assert_equal "$(pgrep -s "$JOB" psym)" "$JOB"
	assert_equal "$(pgrep -s "$JOB" -f 'psym record')" "$JOB"
	for process in $(pgrep -s "$JOB"); do
		[[ ! /proc/$process/exe -ef $PSYM ]] || kill -TERM "$process"
	done
	assert_received 15
}

@test "a command that has left the group still gets the group's signal" {
	start record own-group
	kill -TERM -- "-$JOB"
	assert_received 15
}

@test "SIGKILL for the group leaves nothing behind" {
	start record
	kill -KILL -- "-$JOB"
	wait_until bash -c '! ps -Lo stat= -s "$0" | grep -v ^Z' "$JOB"
}

@test "a group that was stopped goes on when psym alone is continued" {
	start record
	kill -STOP -- "-$JOB"
	wait_until state_is "$JOB" T
	kill -CONT "$JOB"
	assert_received 18
}

@test "Ctrl-C arrives once, and a command that takes Ctrl-Z keeps the terminal" {
	start_in_terminal "psym stat $WORKLOADS/list_signals"
	type_in C-c
	wait_until has_received 2
	type_in C-z
	wait_until has_received "2 20"
	assert_received "2 20"
	run -1 screen_shows Stopped
}

@test "Ctrl-Z and SIGTSTP for psym alone stop the job, and fg continues it" {
	start_in_terminal "psym record $WORKLOADS/list_signals stoppable"
	type_in C-z
	wait_until screen_shows Stopped
	type_in fg Enter
	wait_until has_received 18
	kill -TSTP "$JOB"
	wait_until state_is "$JOB" T
	state_is "$(pgrep -P "$JOB" list_signals)" T
	type_in fg Enter
	wait_until has_received "18 18"
	assert_received "18 18"
}

@test "a command reads the terminal, and waits for fg if it is in the background" {
	open_terminal
	type_in "set -b; psym record sh -c 'read -r line; echo \"got \$line\"' | tr a-z A-Z &" Enter
	wait_until screen_shows Stopped
	type_in fg Enter hello C-j
	wait_until screen_shows 'GOT HELLO'
}

@test "a hang-up reaches the command once when psym leads the session" {
	start_in_terminal "exec psym record $WORKLOADS/list_signals"
	tmux -S tmux kill-pane
	wait_until has_received "1 18"
	assert_received "1 18"
}
