#!/usr/bin/env bats
# A remedy makes its warning go. Where the cause is unknown or nothing helps, none is offered.
#
# Needs: bubblewrap erlang-base java

load ../support/common
load ../support/image
load ../support/notices
load ../support/scenario

APP=$ROOT/tests/workloads/names/app.c

needs_perf() {
	perf_allowed || does_not_apply "perf events are refused on this machine"
}

# record [FLAG]... CMD...: into a new ./psamp.data, without privileges.
record() {
	rm -rf psamp.data
	as_user psym record -q "$@"
}

@test "code without unwind tables is whole once it has them" {
	gcc -O2 -fno-asynchronous-unwind-tables -fno-unwind-tables "$APP" -o app
	record --unwind dwarf ./app 200000000
	assert_notice truncated 'has no unwind tables' -fasynchronous-unwind-tables
	gcc -O2 -fasynchronous-unwind-tables "$APP" -o app
	record --unwind dwarf ./app 200000000
	assert_no_notice truncated
}

@test "callers on another stack, as OCaml's are, get no remedy from outside" {
	needs_perf
	record --outside "$WORKLOADS/troubles" on_other_stack
	assert_notice truncated 'most stop at' '^none$'
}

@test "a stack beyond the kernel's copy is whole when the recorder is preloaded" {
	needs_perf
	gcc -O1 -x c -o wide - <<-'EOF'
		int main(void) { volatile int wide[32768]; for (int i = 0; i < 500000000; i++) wide[i % 32768] = i; }
	EOF
	record --outside ./wide
	assert_notice truncated "beyond the kernel's copy" 'record without -p, --outside'
	record ./wide
	assert_no_notice truncated
}

@test "a 32-bit program is called so, and has stacks when it is built for 64 bits" {
	needs_perf
	needs_x86
	cat >bare.c <<-'EOF'
		void _start(void)
		{
			for (volatile int i = 0; i < 200000000; i++);
			__asm__(".if %c0 == 4; int $0x80; .else; syscall; .endif" : : "i"(sizeof(long)),
				"a"(sizeof(long) == 4 ? 1 : 60), "b"(0), "D"(0));
		}
	EOF
	gcc -m32 -static -nostdlib bare.c -o bare
	./bare || does_not_apply "this kernel runs no 32-bit programs"
	record --outside ./bare
	assert_notice truncated '32-bit program' '^build it for 64 bits$'
	gcc -static -nostdlib bare.c -o bare
	record --outside ./bare
	assert_no_notice 32-bit
	assert_share '^_start' 50 100
}

@test "Erlang's stacks get no remedy, and its flag gives names" {
	needs_x86
	cat >fib.escript <<-'EOF'
		#!/usr/bin/env escript
		-mode(compile).
		fib(N) when N < 2 -> N;
		fib(N) -> fib(N - 1) + fib(N - 2).
		main(_) -> fib(40).
	EOF
	record escript fib.escript
	assert_notice truncated 'generated code hides its callers' '^none$'
	assert_notice generated-code 'without names' "ERL_FLAGS='\+JPperf true'"
	ERL_FLAGS='+JPperf true' record escript fib.escript
	report_field '.processes[] | select(.comm == "beam.smp") | "/tmp/perf-\(.pid).map", "/tmp/jit-\(.pid).dump"' |
		xargs rm -f
	assert_no_notice JPperf
	assert_share 'fib/1' 20 100
}

@test "deep recursion is called so, and gets no remedy, in C and Java" {
	record_scenario host_stacks too_deep
	assert_notice truncated 'innermost 2,048 frames' '^none$'
	javac -d . "$ROOT/tests/workloads/java/Deep.java"
	record java Deep 3000
	assert_notice truncated 'innermost 2,048 frames' '^none$' --names-only
}

@test "system time has stacks once psym has the right, and then no right is asked for" {
	needs_perf
	needs_root
	(($(</proc/sys/kernel/perf_event_paranoid) >= 2)) || does_not_apply "all may sample the kernel"
	record --outside "$WORKLOADS/troubles" in_kernel
	assert_notice outside-system 'may not sample the kernel' CAP_PERFMON
	rm -r psamp.data
	psym record -q --outside "$WORKLOADS/troubles" in_kernel
	assert_no_notice 'CAP_|as root'
	assert_share ';in_kernel;.*\[system\]' 50 100

	write_logs rest <<-EOF
		log flags=64
		sample stack=main count=100
		unplaced cause=7 ms=50
	EOF
	assert_notice outside-system 'no sample fell into it' '^none$' rest
}

@test "root without a capability is told to get that, and not to be root" {
	needs_perf
	needs_root
	run -0 setpriv --bounding-set -perfmon,-sys_admin,-syslog psym record --kernel true
	assert_contains "$output" "give psym CAP_"
	assert_lacks "$output" "as root"
}

@test "a limit on threads is not blamed on perf_event_open, and raising it helps" {
	needs_perf
	record_scenario troubles at_task_limit 1
	assert_notice timer-engine 'the limit on threads' 'ulimit -u'
	record_scenario troubles at_task_limit max
	assert_no_notice 'limit on threads|refused'
	assert_report '.processes[0].engine == "perf"'
}

@test "nor is a filter against clone, which a recording from outside gets past" {
	needs_perf
	record_scenario troubles without_clone
	assert_notice timer-engine 'not allowed to start the thread' 'psym record -p'
	record --outside "$WORKLOADS/troubles" without_clone
	assert_no_notice timer-engine
}

@test "the cost of alloc is put down to it, and goes with it" {
	for launcher in env deny_perf; do
		LAUNCHER=$launcher record_scenario PSAMP_EVENT=cpu,alloc PSAMP_PERIOD=2048 troubles allocating
		assert_notice unattributed 'own work, mostly for alloc' '^record cpu without alloc$'
		assert_no_notice 'saving|SAVE_NAMES|signal blocked'
		LAUNCHER=$launcher record_scenario troubles allocating
		assert_no_notice 'own work'
	done
}

@test "the cost of saving names is put down to that, and goes with it" {
	# A symbol table of 40 MB.
	awk 'BEGIN { for (i = 0; i < 40000; i++) printf ".type f%01000d, %%function\nf%01000d: nop\n", i, i
		print ".section .note.GNU-stack, \"\", %progbits" }' >many.s
	gcc -O2 "$APP" many.s -o app
	record ./app 200000000
	assert_share '\[saving names\]' 0.1 100
	record --no-save-names ./app 100000000
	assert_share '\[saving names\]' 0 0

	write_logs slow <<-EOF
		log cpu_ms=150
		sample stack=main count=100
		unplaced cause=13 ms=50
	EOF
	assert_notice unattributed 'saving the names' PSAMP_SAVE_NAMES=off slow
}

@test "an image's own file is not said to be rebuilt, and --symfs finds it" {
	need_namespaces
	mkdir image
	gcc -O2 -g "$APP" -o image/yes
	as_user bwrap --dev-bind / / --ro-bind image/yes /usr/bin/yes psym record -q /usr/bin/yes 100000000
	assert_notice module 'yes is another build here than where it was recorded' "image's"
	assert_no_notice '\"module\"' --symfs image
}
