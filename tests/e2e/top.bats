# psym top, in a terminal that tmux provides and without one.
# Needs: g++ node tmux

load ../support/common

teardown() {
	terminal kill-server 2>/dev/null || true
	common_teardown
}

terminal() {
	tmux -f /dev/null -S "$WORK/tmux" "$@" 3>&-
}

# Starts a shell in a terminal of 100 by 15, and types the command.
start() {
	terminal new-session -d -x 100 -y 15 "PATH='$PATH' PS1='prompt> ' bash --norc"
	wait_for 'prompt>'
	terminal send-keys "$1" Enter
}

shows() {
	terminal capture-pane -p | grep -qE -- "$1"
}

wait_for() {
	wait_until shows "$1" || fail "on this screen: $(terminal capture-pane -p)"
}

assert_terminal_restored() {
	wait_until test_screen_mode 01
	terminal send-keys 'stty -a | grep -c -e -icanon -e "-echo " | sed s/^/raw=/' Enter
	wait_for '^raw=0'
}

# test_screen_mode MODE: whether the alternate screen is on, then whether the cursor is.
test_screen_mode() {
	[[ $(terminal display-message -p '#{alternate_on}#{cursor_flag}') == "$1" ]]
}

@test "top waits for a recording, follows it live and sees it end" {
	start 'psym top --interval 100ms --last 300ms'
	wait_for 'Waiting for samples'
	mkfifo next
	background env "LD_PRELOAD=$LIBPSAMP" bash -c \
		"'$WORKLOADS/orchard' 0.4; read -r <next; node -e 'while (process.cpuUsage().user < 6e5);'"
	wait_for '% .* orchard +orchard::press'
	wait_for '^(running|idle)'
	echo >next
	wait_for '^ended; last 0.3 s'
	run -1 shows orchard::press
	terminal send-keys w
	wait_for '^ended; all'
	wait_for orchard::press
}

@test "keys choose the rows and their order, and hostile names stay text" {
	preloaded "$WORKLOADS/orchard" 0.3 $'\e[2J\n\xff<b>'
	start 'psym top'
	wait_for '\*self +total'
	terminal send-keys s
	wait_for 'self +\*total'
	wait_for '^ +0.0% +[1-9][0-9.]+% '
	terminal send-keys m
	wait_for 'libc.so.6 +/'
	terminal send-keys t
	wait_for '[0-9]+/[0-9]+ +\\x1b\[2J\\x0a\\xff<b>$'
	terminal send-keys Space
	wait_for 'space resume'
}

@test "top redraws for a new size" {
	preloaded "$WORKLOADS/orchard" 0.3
	start 'psym top --interval 1h'
	wait_for 'orchard::press\(unsigned long\)'
	terminal resize-window -x 70 -y 8
	wait_for 'orchard::press\(\.\.\.\)$'
	terminal resize-window -x 10 -y 2
	terminal resize-window -x 100 -y 15
	wait_for 'orchard::press\(unsigned long\)'
}

@test "the terminal is put back after q, Ctrl-C and Ctrl-Z" {
	preloaded "$WORKLOADS/orchard" 0.1
	start clear
	local key
	for key in q C-c C-z; do
		terminal send-keys 'clear; psym top' Enter
		wait_until test_screen_mode 10
		terminal send-keys "$key"
		assert_terminal_restored
	done
	terminal send-keys fg Enter
	wait_for '\*self'
	terminal send-keys q
	wait_until test_screen_mode 01
}

@test "without a terminal top prints plain tables with the report's figures" {
	preloaded "$WORKLOADS/orchard" 0.3
	run -0 psym top --limit 3 --last 1h
	assert_equal "${#lines[@]}" 6
	assert_lacks "$output" $'\e'
	assert_contains "$output" orchard::
	assert_contains "${lines[3]}" \
		"$(printf '%.3f s' "$(report_field '.functions | max_by(.self_seconds) | .self_seconds')")"
	run -0 psym top --count 3 --interval 10ms
	assert_equal "$(grep -c '^ended; ' <<<"$output")" 3
}

@test "without a terminal a missing recording is an error, and a closed pipe is not" {
	run -1 psym top
	assert_contains "$output" psamp.data
	preloaded "$WORKLOADS/orchard" 0.1
	run -0 bash -o pipefail -c 'psym top --count 100000 --interval 1ms | head -n 1'
	assert_equal "${#lines[@]}" 1
}
