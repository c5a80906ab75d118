#!/usr/bin/env bats
# The AArch64 recorder under qemu-user, which has no perf events, read by this machine's psym.
#
# Needs: aarch64 qemu-user

load ../support/common

SYSROOT=/usr/aarch64-linux-gnu
ARM=$BATS_FILE_TMPDIR

cross() {
	aarch64-linux-gnu-gcc -D_GNU_SOURCE -O2 -g -pthread -Wall -Wextra -Werror \
		"$ROOT/tests/workloads/$1.c" -o "$ARM/$2" "${@:3}"
}

setup_file() {
	[[ -f $ROOT/.cache/arm64/installed ]] || skip "needs tools/dev/setup aarch64"
	project_make AARCH64_ROOT=.cache/arm64 aarch64
	cp "$BUILD"/aarch64/*.so* "$ARM"
	cross aarch64_stacks bare -fomit-frame-pointer
	cross aarch64_stacks signed -fomit-frame-pointer -mbranch-protection=standard
	cross aarch64_stacks framed -mbranch-protection=pac-ret+leaf+b-key -no-pie
	cross host_stacks host_stacks -fomit-frame-pointer -mbranch-protection=standard -Wl,-z,now
	cross exact_time exact_time
}

# emulate [NAME=VALUE]... PROGRAM ARG...: records into a new ./psamp.data. CPU chooses the processor.
emulate() {
	local settings=()
	while [[ $1 == *=* ]]; do
		settings+=("$1")
		shift
	done
	rm -rf psamp.data
	timeout 100 env "${settings[@]}" qemu-aarch64 -cpu "${CPU:-max,pauth-impdef=on}" -L $SYSROOT \
		-E "LD_PRELOAD=$ARM/${LIBRARY:-libpsamp.so}" "$ARM/$1" "${@:2}"
}

# whole SCENARIO REGEX: with and without signed addresses and frame pointers, the work is in whole
# stacks that end in REGEX. The emulator's start and late timers take part of the time.
whole() {
	local program
	for program in bare signed framed; do
		emulate $program "$1"
		assert_share "^[^[].*;$2\$" 35 100 || fail "in $program"
		assert_report '.complete_stacks > 0.95'
	done
}

@test "the emulated processor signs return addresses" {
	emulate signed signs_addresses
}

@test "a leaf's caller comes from the link register, and the stack is whole" {
	whole leaves 'main;leaves;with_locals;calls_leaf;leaf(;count_to)?'
}

@test "a stack runs through a signal frame into the leaf that was interrupted" {
	whole in_handler 'main;in_handler;interrupted_leaf;handler;work.*'
}

@test "a signal frame with the longest SVE vectors reaches the host's handler whole" {
	whole long_vectors 'main;long_vectors;checks_frame;handler;work.*'
}

@test "threads have whole stacks" {
	whole in_threads 'thread_body;leaves;with_locals;calls_leaf;leaf.*'
}

@test "a forked child has whole stacks" {
	whole in_child 'main;in_child;leaves;with_locals;calls_leaf;leaf.*'
	assert_report '.processes | length == 2'
}

@test "a return address that was moved to another register is followed" {
	whole moved_return 'main;moved_return;return_in_x19;saves_at_45;calls_leaf;leaf.*'
}

@test "a processor without pointer authentication runs the same library" {
	CPU=cortex-a53 whole leaves 'main;leaves;with_locals;calls_leaf;leaf.*'
}

@test "CFI that cannot be followed cuts the stack, and libunwind's guess is not taken" {
	emulate signed unusable_cfi
	assert_share '^\[truncated\];odd_cfi;calls_leaf;leaf' 35 100
}

@test "CFI resumes after generated code, whose frame pointer does not give the sp" {
	emulate framed generated_code
	assert_share '^_start;.*;main;generated_code;[^;]*;calls_leaf;leaf' 35 100
}

@test "frame pointers alone give whole stacks, with the caller of a leaf that has no frame" {
	emulate PSAMP_UNWIND=fp framed in_handler
	assert_share '^[^[].*;main;in_handler;.*handler;work' 35 100
	emulate PSAMP_UNWIND=fp framed in_library
	assert_share '^[^[].*;main;in_library;[^;]*(memchr|libc)[^;]*$' 35 100
	emulate PSAMP_UNWIND=fp framed in_threads
	assert_share '^[^[].*;thread_body;leaves;with_locals;calls_leaf;leaf' 35 100
}

@test "deep stacks, large and realigned frames and coroutines are whole" {
	local scenario
	for scenario in deep shallow_then_large realigned_frame small_fiber; do
		emulate host_stacks $scenario
		assert_share '^[^[].*;work' 35 100 || fail "in $scenario"
	done
}

@test "CPU time is shared out rightly" {
	emulate exact_time 1 500 300 200
	assert_report '.processes[0].engine == "timer"'
	assert_share ';main;hot' 38 58
	assert_share ';main;cool' 11 27
}

@test "system time goes to the call by its AArch64 number" {
	emulate signed system_calls
	assert_contains "$(psym report --syscalls)" getrandom
}

@test "allocations are counted, from libc's own calls too" {
	emulate PSAMP_EVENT=alloc PSAMP_PERIOD=1 signed allocates
	assert_report '.complete_stacks == 1 and
		(.functions[] | select(.name == "allocates").total_bytes) == 1000'
}

@test "names outlive the program, and --symfs brings its lines back" {
	cp "$ARM/signed" "$ARM/gone"
	emulate gone leaves
	mkdir -p target/bin
	mv "$ARM/gone" target/bin
	assert_share ';main;leaves;with_locals;calls_leaf;leaf$' 35 100
	assert_share ';main;leaves;with_locals;calls_leaf;leaf;count_to$' 35 100 --symfs target
}

# Debian's start files lack the mark for BTI, so a library that should be guarded does without them.
@test "the library runs with its branch targets enforced" {
	local objects
	mapfile -t objects < <(find "$ROOT/preload" -name '*.c' -printf "$BUILD/aarch64/recorder/preload/%P\n")
	aarch64-linux-gnu-gcc -shared -nostartfiles -Wl,-z,now,-z,force-bti,-Bsymbolic-functions \
		-o "$ARM/libpsamp-bti.so" "${objects[@]/%.c/.o}"
	assert_contains "$(readelf -n "$ARM/libpsamp-bti.so")" BTI
	LIBRARY=libpsamp-bti.so emulate PSAMP_EVENT=cpu,alloc signed in_threads
	assert_share '^[^[].*;thread_body;leaves;with_locals;calls_leaf;leaf' 35 100
}

@test "a program for another processor is explained" {
	[[ $(uname -m) == x86_64 ]] || does_not_apply "needs a cross-compiler for another processor"
	aarch64-linux-gnu-gcc "$ROOT/tests/workloads/errand.c" -o foreign
	run -1 "$PSYM" doctor ./foreign
	assert_contains "$output" "built for AArch64, and the recorder for x86-64"
}

@test "annotate reads AArch64 code on any machine, with the targets of its calls" {
	emulate signed leaves
	psym annotate --json --full --intel calls_leaf >code.json
	assert_equal "$(jq -r '.instructions[].address' code.json)" \
		"$(aarch64-linux-gnu-objdump --disassemble=calls_leaf "$ARM/signed" |
			sed -n 's/^ *\([0-9a-f]*\):\t.*/0x\1/p')"
	assert_contains "$(jq -c '[.instructions[] | select(.text | startswith("bl ")).target]' code.json)" '"leaf"'
}

@test "an emulator that is recorded leaves the process to the recorder inside it" {
	emulate "LD_PRELOAD=$LIBPSAMP" signed leaves
	assert_share 'main;leaves;with_locals;calls_leaf;leaf' 35 100
	# It has one busy thread.
	assert_report '.seconds < 1.2 * .elapsed_seconds'
}
