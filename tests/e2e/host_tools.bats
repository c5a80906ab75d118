#!/usr/bin/env bats
# Programs that take control of signals, or of another program, run as they do bare.

load ../support/common

@test "a program under valgrind passes memcheck" {
	run as_user psym record -- valgrind -q --error-exitcode=9 "$WORKLOADS/known_costs" names_thread
	assert_equal "$status ${lines[0]}" "0 ok"
	assert_lacks "$output" ==
}

@test "a threaded program under ltrace runs to its end" {
	run as_user psym record -- ltrace -o /dev/null -e nothing "$WORKLOADS/known_costs" names_thread
	assert_equal "$status ${lines[0]}" "0 ok"
}

@test "SBCL, which checks its signal mask, runs and is sampled" {
	as_user psym record -- sbcl --non-interactive --no-userinit --eval \
		'(loop while (< (get-internal-run-time) internal-time-units-per-second)
			do (dotimes (i 100) (make-list 999)))'
	assert_report '.samples > 200'
	assert_share unattributed 0 15 --ignore '[system time in step with the tick]'
}
