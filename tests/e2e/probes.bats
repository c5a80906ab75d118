#!/usr/bin/env bats
# PSAMP_PROBE and psym probe.
#
# Needs: g++ clang
# shellcheck disable=SC2016 # $argN is the probes' syntax

load ../support/common
load ../support/scenario

CALLS=$WORKLOADS/calls
PLUGIN=$WORKLOADS/libprobed.so

setup() {
	common_setup
	needs_x86
	as_user psym list --json | jq -e '.events[] | select(.name == "probes").status == "ok"' \
		>/dev/null || skip "no hardware breakpoints here"
}

# probe PROBES [NAME=VALUE]... CMD...: records afresh, without privileges; the command must succeed.
probe() {
	rm -rf psamp.data
	run -0 timeout 100 "${AS_USER[@]}" "LD_PRELOAD=$LIBPSAMP" "PSAMP_PROBE=$1" "${@:2}"
}

# assert_values EXPECTED [ARG]...: as in 'bytes 2002x800 1001x400'; values are joined by ', '.
assert_values() {
	assert_equal "$(report_field '[.values[] | [.name, (.most_frequent[] |
		"\(.value)x\(.count)")] | join(" ")] | join(", ")' "${@:2}")" "$1"
}

# assert_said TEXT: both the line at start-up and the recording give the cause.
assert_said() {
	assert_equal "${#lines[@]}" 1
	assert_contains "$output" "$1"
	assert_contains "$(psym report -e cpu)" "$1"
}

# compile COMPILER FLAG...: builds calls.c as ./app.
compile() {
	"$@" -D_GNU_SOURCE -fno-builtin -pthread "$ROOT/tests/workloads/calls.c" -o app
}

@test "a probe on malloc has every call, size and caller, in threads and after fork" {
	probe 'malloc bytes' "$CALLS" malloc 300
	assert_equal "$output" ""
	assert_values 'bytes 2002x2400 1001x1200'
	assert_report '.lost == 0 and .complete_stacks == 1 and (.processes | length) == 2'
	assert_share 'allocate;allocate_large;malloc$' 66.6 66.7
}

@test "no call is lost to the signals of other events, and none counts as CPU time" {
	probe 'malloc size=%di' PSAMP_FREQ=10000 PSAMP_EVENT=cpu,wall,alloc,page-faults \
		"$CALLS" malloc 200 400000
	assert_equal "$(report_field '.values[0].most_frequent[:2] | map(.count) | tostring')" \
		"[1600,800]"
	assert_report '.lost == 0 and .complete_stacks == 1'
	assert_report '.seconds < 1.1 * .cpu_seconds' -e cpu
	assert_share ';spin' 10 100 -e cpu
	assert_between "$(stack_share ';malloc(;\[|$)' -e cpu)" 0 "$(stack_share ';spin' -e cpu)"
}

@test "psym record joins probes, and each is an event of its own" {
	as_user psym record -q --probe 'malloc $arg1' --probe free -- "$CALLS" malloc 50
	assert_values 'arg1 2002x400 1001x200' -e probe:malloc
	assert_between "$(report_field .samples -e probe:free)" 600 620
}

@test "parameters have their types and places from any compiler, at any optimisation" {
	for build in "gcc -O0 -g" "gcc -O2 -gdwarf-4" "gcc -O2 -g -gsplit-dwarf -no-pie" \
		"gcc -Og -g -gz" "gcc -O2 -g -flto" "clang -O0 -g" "clang -O2 -g"; do
		# shellcheck disable=SC2086 # a command with flags
		compile $build
		probe 'hidden delta code; many a e last; cloned kept' ./app kinds 20
		assert_equal "$build: $output" "$build: "
		assert_values 'delta -7x20, code 200x20' -e probe:hidden
		assert_values 'a 1x20, e 5x20, last -6x20' -e probe:many
		assert_values 'kept 11x20' -e probe:cloned
	done
}

@test "registers and \$argN need neither DWARF nor psym, also for a static function" {
	compile gcc -O1
	cp "$LIBPSAMP" .
	LIBPSAMP=$WORK/libpsamp.so probe 'hidden %di:s32 c=$arg2:u8; many last=$arg7:s16' \
		./app kinds 20
	assert_values 'di -7x20, c 200x20'
	assert_values 'last -6x20' -e probe:many
}

@test "negative values come first in the histogram, and count as such in the mean" {
	write_logs psamp.data <<-EOF
		log pid=10 comm=app
		event name=probe:f unit=1 period=1 values=delta
		sample stack=main;f count=3 values=18446744073709551609
		sample stack=main;f count=1 values=5
	EOF
	assert_report '.values[0] | .min == -7 and .max == 5 and .mean == -4 and
		.histogram == [{from: -7, to: -1, count: 3}, {from: 4, to: 7, count: 1}]'
}

@test "a static function of a stripped program is found in its debug file" {
	objcopy --only-keep-debug "$CALLS" app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug "$CALLS" app
	probe 'hidden code' ./app kinds 20
	assert_values 'code 200x20'
}

@test "C++ functions go by their plain names, one overload or all" {
	g++ -O2 -g "$ROOT/tests/workloads/probes/shop.cc" -o shop
	probe 'shop::pay cents; operator new(unsigned long) $arg1' ./shop
	assert_values 'cents 100x10 250x10'
	assert_values 'arg1 777x10' -e 'probe:operator new(unsigned long)'
	g++ -O0 -g "$ROOT/tests/workloads/probes/shop.cc" -o shop
	probe 'shop::pay(char const*, int) cents; shop::Till::receipt copies' ./shop
	assert_values 'cents 250x10'
	assert_values 'copies 776x10' -e probe:shop::Till::receipt
}

@test "a library that is loaded later is probed from its constructor on, in threads already there" {
	probe 'plugin_work ticket' "$CALLS" plugin 50 "$PLUGIN"
	assert_equal "$output" ""
	assert_values 'ticket 42x200 7x2'
	assert_report '.complete_stacks == 1'
}

@test "four probes in such a library follow it when it is unloaded and loaded again" {
	probe 'plugin_inner $arg1:s32; plugin_work@libprobed; plugin_second; plugin_third' \
		"$CALLS" plugin 50 "$PLUGIN"
	assert_values 'arg1 43x200 8x2'
	assert_report '[.events[] | select(.name != "cpu").samples] == [202, 202, 202, 202]'
	assert_report 'all(.events[]; .status == "ok")'
}

@test "an ifunc is probed in the code that it chooses, also in a library loaded later" {
	probe 'memchr c=$arg2:u8 n=%dx' "$CALLS" kinds 20
	assert_values 'c 107x20, n 6x20'
	probe cos "$CALLS" cosine 20
	assert_report '.samples == 20'
}

@test "a value that cannot be read is left out with its cause, and the calls still count" {
	compile gcc -O1
	while IFS='|' read -r program text cause; do
		probe "$text" "$program" kinds 20
		assert_said "$cause"
		assert_report '.samples == 20 and .values == []'
	done <<-EOF
		$CALLS|cloned unused|it is optimised out
		$CALLS|cloned \$arg1|rearranged the arguments of cloned.
		$CALLS|many ratio|floating-point
		$CALLS|hidden dleta|no such parameter; it has delta, code
		$CALLS|memchr n|memchr is an ifunc
		./app|hidden delta|has no DWARF
	EOF
	cp "$LIBPSAMP" .
	LIBPSAMP=$WORK/libpsamp.so probe 'hidden delta' "$CALLS" kinds 20
	assert_said "no psym is beside libpsamp.so"
}

@test "a function that is inlined, wholly or in part, is said to be" {
	probe vanished "$CALLS" kinds 20
	assert_said "vanished exists only inlined, at 1 place"
	probe sometimes_inlined "$CALLS" kinds 20
	assert_said "also inlined at 1 place, whose calls are missed"
}

@test "a function that no file has is unavailable, not zero" {
	probe 'no_such_function' "$CALLS" kinds 1
	run -1 psym report
	assert_contains "$output" "probe:no_such_function was unavailable: no file that was loaded"
}

@test "a fifth probe is refused, and the first four work" {
	probe 'hidden; many; memchr; free; malloc' "$CALLS" kinds 20
	assert_said "the processor has 4 breakpoints"
	assert_report '[.events[:3][].samples] == [20, 20, 20] and .events[4].status == "unavailable"'
}

@test "a probe that makes no sense is explained, and the program runs" {
	while IFS='|' read -r text cause; do
		probe "$text" "$CALLS" kinds 1
		assert_said "$cause"
	done <<-'EOF'
		malloc %edx|unknown register
		malloc $arg0|from $arg1 to $arg32
		malloc n=|a value is missing
		malloc =%di|name is missing
		malloc p->next|a value is a parameter
		malloc %di:string|a type is one of
		malloc a b c d e f g h i|at most 8 values
		@libc|names no function
		__restore_rt|would never end
	EOF
}

@test "with perf events refused, a probe is unavailable and CPU time is still recorded" {
	run -0 as_user deny_perf env "LD_PRELOAD=$LIBPSAMP" PSAMP_PROBE=malloc \
		"$WORKLOADS/exact_time" 1 300 0 0
	assert_said "a seccomp filter refuses perf events"
	assert_share ';main;hot' 50 100 -e cpu
}

@test "probes on functions that the recorder itself uses hang nothing" {
	probe '_dl_find_object; pthread_create; __errno_location; dlclose' \
		"$CALLS" plugin 5 "$PLUGIN"
	assert_report '.samples == 2' -e probe:pthread_create
	probe 'sigaction; pthread_setspecific; _dl_debug_state; _exit' "$CALLS" malloc 5
	assert_report '.samples >= 1' -e probe:sigaction
}

@test "calls made with the signal really blocked are kept, counted as lost, or told of" {
	probe 'hidden code' "$CALLS" blocked 20
	assert_values 'code 200x20'
	probe 'hidden code' "$CALLS" blocked 200 lift
	assert_report '.lost > 0 and .samples + .lost == 400'
	probe 'hidden code' "$CALLS" blocked 200
	assert_contains "$(psym report)" "calls were missed in a thread that blocked all signals"
}

@test "psym is found in ../bin, but not where another user could have put it" {
	needs_root
	mkdir lib bin
	cp "$LIBPSAMP" lib
	cp "$PSYM" bin
	LIBPSAMP=$WORK/lib/libpsamp.so probe 'hidden code' "$CALLS" kinds 20
	assert_values 'code 200x20'
	chown 12345 bin/psym
	LIBPSAMP=$WORK/lib/libpsamp.so probe 'hidden code' "$CALLS" kinds 20
	assert_said "safe from other users"
}

@test "the log holds the values that were asked for and no others" {
	probe 'hidden code' "$CALLS" kinds 5
	assert_equal "$(psym dump --json | jq -c 'select(.values | length > 0).values' | sort -u)" \
		"$(printf '%s\n' '["code"]' '[200]')"
}

@test "psym probe lists functions, static ones and aliases among them" {
	run -0 psym probe --functions "$CALLS"
	assert_contains "$output" $'\nhidden\n'
	assert_lacks "$output" vanished
	psym probe --functions libc.so.6 --json >functions
	jq -es 'map(select(.name == "malloc" or .name == "__libc_malloc").address) |
		length == 2 and .[0] == .[1]' functions
	jq -es 'any(.name == "memchr" and .ifunc)' functions
}

@test "psym probe --vars gives each parameter's type and place, or the cause" {
	assert_equal "$(psym probe --vars many "$CALLS" --json |
		jq -r '[.parameters[] | "\(.name) \(.place)"] | join(", ")')" \
		"a %si, ratio null, b %dx, c %cx, d %r8, e %r9, last stack+8"
	[[ $(psym probe --vars malloc) =~ bytes\ +size_t\ +%di ]]
	assert_equal "$(psym probe --vars malloc@libc)" "$(psym probe --vars malloc)"
	assert_equal "$(psym probe --vars "many@$CALLS")" "$(psym probe --vars many -e "$CALLS")"
	run -1 psym probe --vars vanished "$CALLS"
	assert_contains "$output" "only inlined"
	run -1 psym probe --vars hiden "$CALLS"
	assert_contains "$output" "did you mean hidden"
	run -1 psym probe --functions /etc/passwd
	assert_contains "$output" "not a little-endian ELF file"
}
