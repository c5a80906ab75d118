#!/usr/bin/env bats
# PSAMP_EVENT=alloc: bytes by stack, and what was never freed.
#
# Needs: g++ clang lld libjemalloc2 libtcmalloc-minimal4 python3

load ../support/common

APP=$WORKLOADS/allocator_calls

# allocations [NAME=VALUE]... CMD...: records afresh, without privileges.
allocations() {
	rm -rf psamp.data
	as_user "LD_PRELOAD=$LIBPSAMP" PSAMP_EVENT=alloc "$@"
}

# bytes_in FUNCTION [ARG]...
bytes_in() {
	report_field "[.functions[] | select(.name == \"$1\").total_bytes] | add // 0" "${@:2}"
}

# counts_every_form [NAME=VALUE]... PROGRAM
counts_every_form() {
	allocations PSAMP_PERIOD=1 "$@" forms 50
	assert_report '[.functions[] | select(.name | startswith("by_")) | .total_bytes] ==
		[range(20) | 51200] and .complete_stacks == 1'
	assert_report 'all(.functions[]; .name | startswith("operator new") | not)'
	assert_report 'all(.functions[]; .name | test("^by_(?!reallocarray)") | not)' -e alloc-live
}

compile() {
	"$@" -O2 -std=c++17 -fno-builtin -fsized-deallocation -pthread -o app
}

@test "every way to allocate and free is counted once over glibc's malloc" {
	counts_every_form "$APP"
	assert_equal "$(bytes_in by_reallocarray -e alloc-live)" 0
}

@test "jemalloc and tcmalloc are counted when preloaded, before or after the recorder" {
	local allocator
	for allocator in libjemalloc.so.2 libtcmalloc_minimal.so.4; do
		counts_every_form "LD_PRELOAD=$LIBPSAMP:$allocator" "$APP"
		counts_every_form "LD_PRELOAD=$allocator:$LIBPSAMP" "$APP"
	done
}

@test "a linked allocator is counted, however the program binds its symbols" {
	local source=$ROOT/tests/workloads/allocator_calls.cc
	compile g++ "$source" -no-pie -fno-pie -l:libjemalloc.so.2
	counts_every_form ./app
	compile clang++ "$source" -fuse-ld=lld -fno-plt -Wl,-z,now -l:libtcmalloc_minimal.so.4
	counts_every_form ./app
}

@test "by default the total is within 1%, and tiny, medium and large blocks get their shares" {
	allocations "$APP" mix 150000
	assert_near "$(report_field .bytes)" "150000 * 2048 + 50 * 3145728" 1
	assert_near "$(bytes_in tiny)" "150000 * 43 * 24" 5
	assert_near "$(bytes_in medium)" "150000 * 1000" 5
	assert_equal "$(bytes_in large)" $((50 * 3145728))
	assert_report '.samples < 40000'
}

@test "a program that allocates only 100 KB is within 5% too" {
	allocations "$APP" mix 50
	assert_near "$(bytes_in main)" "50 * 2048" 5
}

@test "PSAMP_PERIOD sets the bytes between samples, and a loop of that length does not fool it" {
	allocations PSAMP_PERIOD=2048 "$APP" mix 2999
	assert_near "$(report_field .samples)" 2999 2
	assert_near "$(bytes_in medium)" "2999 * 1000" 12
}

@test "what is live at the end is what no thread freed" {
	allocations "$APP" leaks 50000
	assert_near "$(bytes_in passed_on)" "4 * 50000 * 600" 5
	assert_near "$(bytes_in leaked -e alloc-live)" "4 * 50000 * 400" 5
	assert_between "$(bytes_in passed_on -e alloc-live)" 0 100000
}

@test "threads that free each other's blocks leave next to none live" {
	allocations PSAMP_PERIOD=4000 "$APP" churn 50000
	assert_near "$(bytes_in medium)" "4 * 50000 * 1000" 3
	assert_between "$(bytes_in swap_blocks -e alloc-live)" 0 20000
}

@test "a forked child has its own allocations, and its frees leave the parent's alone" {
	allocations PSAMP_PERIOD=1 "$APP" fork 1000
	assert_equal "$(bytes_in passed_on -e alloc-live)" 600000
	assert_equal "$(bytes_in in_child -e alloc-live)" 100000
}

@test "failed calls fail as ever and count for nothing, and a failed realloc keeps its block" {
	allocations PSAMP_PERIOD=1 "$APP" failures 10
	assert_equal "$(bytes_in leaked -e alloc-live)" 4000
	assert_between "$(bytes_in failures)" 4000 10000
}

@test "a library that is loaded later is counted" {
	printf '%s\n' '#include <stdlib.h>' \
		'void work(long n) { while (n--) { free(malloc(300)); malloc(200); } }' |
		gcc -w -shared -fPIC -fno-builtin -x c - -o plugin.so
	allocations PSAMP_PERIOD=1 "$APP" plugin 100 ./plugin.so
	assert_equal "$(bytes_in work)" 50000
	assert_equal "$(bytes_in work -e alloc-live)" 20000
}

@test "past a million live samples the report says that alloc-live is too low" {
	allocations PSAMP_PERIOD=1 "$APP" hoard 1100000
	assert_equal "$(bytes_in tiny)" 26400000
	run -0 psym report -e alloc-live
	assert_contains "$output" "raise PSAMP_PERIOD"
}

@test "an allocator inside the executable gives a reason, not zero" {
	printf '%s\n' 'void *__libc_malloc(unsigned long);' \
		'void *malloc(unsigned long size) { return __libc_malloc(size); }' \
		'int main(void) { return !malloc(1 << 20); }' | gcc -fno-builtin -x c - -o app
	allocations ./app
	run -1 psym report
	assert_contains "$output" "malloc is linked into the executable"
}

@test "where code may not be made writable, the program runs on and the report gives the reason" {
	local forbid='import ctypes, os, sys
ctypes.CDLL(None).prctl(65, 1, 0, 0, 0) and sys.exit(77)  # PR_SET_MDWE
os.execvp("env", ["env"] + sys.argv[1:])'
	/usr/bin/python3 -c "$forbid" true || skip "needs Linux 6.3"
	printf '%s\n' 'void *__libc_malloc(unsigned long);' \
		'void *malloc(unsigned long size) { return __libc_malloc(size); }' |
		gcc -shared -fPIC -Wl,-z,noseparate-code -x c - -o allocator.so
	/usr/bin/python3 -c "$forbid" "LD_PRELOAD=$LIBPSAMP:./allocator.so" PSAMP_EVENT=alloc "$APP" forms 5
	run -1 psym report
	assert_contains "$output" "mprotect failed"
}

@test "psym diff tells a tenth more bytes from the noise of sampling" {
	allocations PSAMP_DIR=before "$APP" mix 100000
	allocations PSAMP_DIR=again "$APP" mix 100000
	allocations PSAMP_DIR=more "$APP" mix 110000
	run -0 psym diff --fail-above 0.1 before again
	run -3 psym diff --fail-above 5 before more
}

@test "psym record takes CPU time and allocations together from a real program, and exports bytes" {
	as_user psym record -e cpu,alloc -- /usr/bin/python3 -c \
		'kept = [bytes(100000 + i % 2) for i in range(500)]; sum(range(10**7))'
	assert_report '.seconds > 0.05'
	assert_report '.complete_stacks > 0.99 and .bytes > 50e6 and .bytes < 60e6' -e alloc
	assert_equal "$(psym export --format folded -e alloc | awk '{ sum += $NF } END { print sum }')" \
		"$(report_field .bytes -e alloc)"
}

@test "allocations obey psamp_start, psamp_stop and psamp_label" {
	printf '%s\n' '#include <stdlib.h>' '#include "abi/psamp.h"' 'int main(void) {' \
		'malloc(1000000); psamp_start(); psamp_label("x"); void *p = malloc(20000);' \
		'malloc(3000); psamp_stop(); free(p); malloc(400000); }' |
		gcc -w -fno-builtin -I"$ROOT/preload" -x c - -o app
	allocations PSAMP_PAUSED=on ./app
	assert_report '.bytes == 23000' --label x
	assert_report '.bytes == 3000' -e alloc-live
}

@test "without the alloc event, malloc is libc's own" {
	local script='
import ctypes
libc = ctypes.CDLL("libc.so.6")
address = lambda function: ctypes.cast(function, ctypes.c_void_p).value
print(address(libc.malloc) == address(libc["__libc_malloc"]))'
	assert_equal "$(preloaded /usr/bin/python3 -c "$script")" True
	assert_equal "$(preloaded PSAMP_EVENT=alloc /usr/bin/python3 -c "$script")" False
}

@test "a recorded free has its time, though no allocation follows it" {
	allocations /usr/bin/python3 -c 'import os, time
block = bytes(50 << 20)
time.sleep(0.3)
del block
time.sleep(0.3)
os._exit(0)'
	freed=$(psym dump --json | jq -s '[.[] | select(.kind == "free")] | last | .time_us')
	assert_report '.bytes > 50e6 and all(.notices[]; .code != "undated-frees")' -e alloc-live --to "$((freed / 1000 - 100))ms"
	assert_report '.bytes < 50e6' -e alloc-live --to "$((freed / 1000 + 100))ms"
}
