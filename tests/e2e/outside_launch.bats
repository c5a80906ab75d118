#!/usr/bin/env bats
# psym record -- CMD, for programs that cannot load the recorder, and with --outside and --kernel.
# Needs: go musl-tools node
load ../support/common
load ../support/outside

setup_file() {
	export PROGRAMS=$STAGE/outside GOCACHE=${GOCACHE:-$BATS_FILE_TMPDIR/cache}
	mkdir "$PROGRAMS"
	cd "$PROGRAMS" || return
	gcc -O2 -static-pie "$ROOT/tests/workloads/errand.c" -o static
	for name in goroutines calls_c; do
		go build "$ROOT/tests/workloads/names/$name.go"
	done
	chmod -R a+rX .
}

@test "a static program is recorded unasked, with the kernel's total and its own exit status" {
	run -0 as_user cpu_time usage.json psym record "$PROGRAMS/static" 400
	assert_equal "$output" $'done\npsym: recorded 1 process; next: psym report'
	assert_report '.complete_stacks >= 0.99 and .seconds >= 0.4 and .seconds < 0.42
		and (.processes | map([.recorder, .state]) == [["outside", "exited"]])'
	assert_share '^_start;.*main;serve_customer;add_up_order$' 80 100
	run -0 as_user psym doctor "$PROGRAMS/static"
	assert_contains "$output" "will be recorded from outside"
	run -7 as_user psym record --outside sh -c 'exit 7'
}

@test "a static musl program, whose libc has no CFI, has whole stacks even when stripped" {
	[[ $(uname -m) == x86_64 ]] || does_not_apply "only x86-64's instructions are read"
	musl-gcc -O2 -D_GNU_SOURCE -static -Wl,--eh-frame-hdr "$ROOT/tests/workloads/outside.c" -o musl
	strip musl -o stripped
	touch go
	for program in ./stripped ./musl; do
		rm -rf psamp.data
		as_user psym record sh -c "$program split 150; $program family 100"
		assert_report '.samples > 300 and .complete_stacks >= 0.99'
	done
	assert_share '^__clone;start;computer;compute' 18 30
	assert_share '^_start;.*main;family;new_child;compute' 10 20
}

@test "static and dynamic programs that start each other are each counted once" {
	gcc -O2 -static-pie -x c - -o starter <<-'EOF'
		#include <stdlib.h>
		int main(int argc, char **argv) { return system(argv[argc - 1]) != 0; }
	EOF
	as_user psym record sh -c "$PROGRAMS/static 300; $WORKLOADS/errand 200;
		./starter '$WORKLOADS/errand 200; $PROGRAMS/static 300'"
	assert_report '[.processes[] | select(.comm == "static" or .comm == "errand")
		| .comm + " " + .recorder] | sort
		== ["errand inside", "errand inside", "static outside", "static outside"]'
	assert_report '.seconds >= 1 and .seconds < 1.15 and .complete_stacks >= 0.99'
	assert_share ';add_up_order' 75 100
}

@test "with an ambient capability, a static program that a script starts is recorded" {
	((EUID == 0)) || does_not_apply "it takes root to give a capability"
	local capable=("${AS_USER[0]}" --{inh,ambient}-caps=+dac_override "${AS_USER[@]:1}")
	install -d -m 700 private
	"${capable[@]}" psym record -o private/data sh -c "$PROGRAMS/static 300; true"
	assert_share 'main;serve_customer;add_up_order$' 60 100 private/data
}

@test "--outside preloads nothing, and follows all that the command starts" {
	run -0 as_user psym record -q --outside sh -c "echo \"[\$LD_PRELOAD]\"; $WORKLOADS/errand 200 &
		$WORKLOADS/errand 200; wait"
	assert_equal "$output" $'[]\ndone\ndone'
	assert_report 'all(.processes[]; .recorder == "outside") and .complete_stacks >= 0.99
		and .seconds >= 0.4 and .seconds < 0.45'
}

@test "a command whose events cannot be opened is not run" {
	run -125 as_user prlimit --nofile=8 psym record --outside touch ran
	assert_contains "$output" "too few descriptors"
	[ ! -e ran ]
}

@test "--delay and --duration bound the recording of a static program" {
	as_user psym record --delay 200ms --duration 300ms "$PROGRAMS/static" 800
	assert_report '.samples > 0 and .seconds < 0.35 and .processes[0].state == "detached"'
}

@test "Go's stacks are whole through goroutines and the system stack, and agree with its profiler" {
	as_user psym record "$PROGRAMS/goroutines" 2000 go.pprof
	assert_report '.complete_stacks >= 0.99 and .processes[0].state == "exited"'
	assert_lacks "$(psym report)" "still running"
	assert_share '^runtime.goexit;main.main.func[12];main.worker;main.heavy;main.spin$' 30 80
	assert_share 'main.worker;main.allocate;.*runtime.systemstack;' 0.01 30
	psym export --format folded | awk -F';' '/;main.spin [0-9]+$/ {
		split($NF, last, " "); print last[2] / 1003, $(NF - 1) }' >ours.txt
	go tool pprof -top -sample_index=samples -nodefraction=0 go.pprof |
		awk '$NF ~ /^main.(heavy|light)$/ { print $4, $NF }' >theirs.txt
	samples_agree ours.txt theirs.txt
}

@test "a program with a loader but no libc, like a Go PIE, is recorded once" {
	gcc -O1 -nostdlib -pie -fPIE -o pie -x c - -x none "$(gcc -print-file-name=libc.a)" <<-'EOF'
		#include <unistd.h>
		__attribute__((noipa)) void spin(void) { for (volatile int i = 0; i < 300000000;) i++; }
		void _start(void) { spin(); _exit(0); }
	EOF
	for launcher in "" env; do
		rm -rf psamp.data
		run -0 as_user psym record -q $launcher ./pie
		assert_equal "$output" ""
		assert_report '[.processes[] | select(.comm == "pie").recorder] == ["outside"]'
		assert_share '_start;spin$' 50 100
	done
	run -0 preloaded ./pie
	assert_contains "$output" "this program uses no libc"
}

@test "C code that Go calls has its Go callers, and never another's" {
	for microseconds in 4000 20; do
		as_user psym record --outside "$PROGRAMS/calls_c" $((150000 / microseconds)) $microseconds
		assert_share '^runtime.goexit;runtime.main;main.main;main.first;.*;first_in_c' 25 80
		assert_share 'main.first;.*second_in_c|main.second;.*first_in_c' 0 0
	done
}

@test "where psym may not read a process's memory, the report says so" {
	as_user deny_perf --memory psym record --outside "$PROGRAMS/calls_c" 20 4000
	assert_share '^\[truncated\];runtime.asmcgocall;.*first_in_c' 50 85
	assert_report 'any(.notices[]; .code == "outside-memory" and (.remedy | test("process_vm_readv")))'
}

@test "a Go program that loads the recorder is seen to have exited" {
	as_user psym record sh -c "$PROGRAMS/calls_c 1 1000; true"
	assert_report 'any(.processes[]; .comm == "calls_c" and .recorder == "inside")
		and all(.processes[]; .state != "running")'
	rm -r psamp.data
	preloaded "$PROGRAMS/calls_c" 1 1000
	assert_lacks "$(psym report 2>&1)" "still running"
}

@test "--kernel adds the kernel's frames below the system call, and saves their names" {
	psym doctor --json -p $$ | jq -e '.checks[] | select(.name == "kernel").status == "ok"' ||
		does_not_apply "this user may not see the kernel"
	touch go
	psym record --kernel "$WORKLOADS/outside" split 300
	chmod -R a+rX psamp.data
	assert_share ';reader;.*read;\[system\];\[syscall read\];.*ksys_read;vfs_read' 40 55
	assert_report '.complete_stacks >= 0.99 and .seconds > 0.6 and .seconds < 0.66'
	assert_contains "$(as_user psym export --format folded)" ";vfs_read"
}

@test "without the rights, --kernel says so and system time is a total" {
	(($(</proc/sys/kernel/perf_event_paranoid) > 1)) || does_not_apply "anyone may sample the kernel"
	touch go
	run -0 as_user psym record --kernel "$WORKLOADS/outside" split 200
	assert_contains "$output" "may not sample the kernel"
	assert_share '^\[system\];\[system time without a stack\]$' 44 56
}

@test "every reading command takes a recording from outside" {
	gcc -O2 -g -static-pie "$ROOT/tests/workloads/errand.c" -o app
	as_user psym record ./app 200
	for command in "report" "report --callers add_up_order" "report --syscalls" "list" "dump" \
		"annotate add_up_order" "diff psamp.data psamp.data" "pack -o pack" "export -o a.html" \
		"export -o a.svg" "export --format "{pprof,firefox,speedscope,callgrind}" -o a"; do
		read -ra words <<<"$command"
		psym "${words[@]}" >/dev/null
	done
	rm -r app psamp.data
	assert_share 'main;serve_customer;add_up_order' 80 100 pack
}

@test "Node gets no flags from outside, and the report says which to give it" {
	as_user psym record --outside "$(command -v node)" -e 'for (let i = 0; i < 5e8; i++);'
	assert_report 'any(.notices[]; .code == "generated-code"
		and (.remedy | test("from outside, start node with --perf-basic-prof")))' --names-only
}
