#!/usr/bin/env bats
# Programs that take control of signals, or of another program, run as they do bare.
#
# Needs: valgrind ltrace sbcl go

load ../support/common
load ../support/scenario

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
	assert_report '.samples > 200 and .complete_stacks > 0.5'
	assert_share unattributed 0 15
}

@test "Go's scheduler is not shown under a goroutine that it has left" {
	needs_x86
	cat >yield.go <<-'EOF'
		package main
		import "C"
		import "runtime"
		func main() {
			for i := 0; i < 1500000; i++ {
				runtime.Gosched()
			}
		}
	EOF
	GOCACHE=${GOCACHE:-$WORK/cache} go build yield.go
	GOMAXPROCS=1 LD_PRELOAD=$LIBPSAMP ./yield
	assert_share '^runtime.mcall;' 30 100
	assert_share '.;runtime.mcall;runtime.gosched_m' 0 0
}
