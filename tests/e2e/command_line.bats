#!/usr/bin/env bats
# What all of psym's commands share.
#
# Core test
load ../support/common

@test "every command has help with examples" {
	commands=$(psym --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p')
	assert_contains "$commands" report
	for command in $commands; do
		run -0 psym "$command" --help
		assert_contains "$output" "Usage: psym $command"
		assert_contains "$output" "Examples:"
	done
}

@test "a mistyped command, flag or value gets a suggestion and status 2" {
	run -2 psym reprot
	assert_contains "$output" "did you mean report"
	run -2 psym report --jsno
	assert_contains "$output" "did you mean --json?"
	run -2 psym report --from soon
	assert_contains "$output" "such as 500ms"
	run -2 psym report --from 2s --to 1s
	assert_contains "$output" "--to must be later than --from"
}

@test "--callers takes its function as an operand too, before or after the recording" {
	write_logs psamp.data <<<$'log\nsample stack=main;parse;scan\nsample stack=main;emit count=9'
	expected=$(psym report --callers --focus scan)
	assert_equal "$(psym report --callers scan)" "$expected"
	assert_equal "$(psym report --callers scan psamp.data)" "$expected"
	assert_equal "$(psym report psamp.data --callers scan)" "$expected"
	run -1 psym report --callees scam
	assert_contains "$output" "did you mean scan?"
}

@test "colour appears only on a terminal, where lines keep to its width" {
	write_logs psamp.data <<<"log"$'\n'"sample count=200 stack=main;$(printf 'long%.0s' {1..50})"
	assert_lacks "$(psym report)" $'\033'
	assert_contains "$(TERM=xterm NO_COLOR='' script -qec 'psym report' /dev/null)" $'\033[1m'
	text=$(TERM=xterm NO_COLOR=1 script -qec 'stty cols 80; psym report' /dev/null)
	assert_lacks "$text" $'\033'
	assert_between "$(wc -L <<<"$text")" 70 80 || fail "in: $text"
}

@test "a closed pipe ends quietly" {
	synth_logs psamp.data
	run -0 bash -o pipefail -c 'psym dump | head -n 1 >/dev/null'
	assert_equal "$output" ""
}

@test "output that cannot be written is an error, and spares the old file" {
	synth_logs psamp.data
	run -1 bash -c 'psym report >/dev/full'
	assert_contains "$output" "No space left"
	echo old >report.json
	run -1 bash -c 'ulimit -f 1 && psym report --json -o report.json'
	assert_equal "$(cat report.json)" old
	assert_equal "$(find . -name '.psym-*')" ""
}
