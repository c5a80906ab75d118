#!/usr/bin/env bats
# psym record as a launcher: what the command receives, and what psym's caller sees.
#
# Core test
# shellcheck disable=SC2016,SC2154 # the inner shells expand; run sets stderr

load ../support/common

# Prints how a command ended as a parent sees it, where a shell would give 128 + N for both ways.
ending_of() {
	perl -e 'system @ARGV; print $? & 127 ? -($? & 127) : $? >> 8' "$@"
}

assert_refused() {
	run "-$1" "${@:3}" touch started
	assert_contains "$output" "$2"
	[ ! -e started ]
}

@test "the command keeps its streams and exit status, and one line says what to run next" {
	run -42 --separate-stderr "$PSYM" record sh -c 'cat; exit 42' <<<"through"
	assert_equal "$output" through
	assert_equal "${#stderr_lines[@]}" 1
	[[ $stderr == *"next: psym report" ]]
}

@test "the closing line can be pasted, whatever the folder is called" {
	run -0 "$PSYM" record -o "deep/it's \$(here)" -- "$WORKLOADS/errand" 100
	run -0 eval "${output#*next: }"
	assert_contains "$output" add_up_order
}

@test "--quiet prints nothing" {
	run -0 "$PSYM" record -q true
	assert_equal "$output" ""
}

@test "psym dies of the signal that killed the command" {
	assert_equal "$(ending_of "$PSYM" record sh -c 'kill -SEGV $$')" -11
	assert_equal "$(ending_of "$PSYM" record sh -c 'kill -KILL $$')" -9
	assert_equal "$(ending_of "$PSYM" record sh -c 'exit 137')" 137
}

@test "the command inherits ignored signals and the mask, and no descriptor of psym's" {
	gcc -static -x c -o show - <<-'EOF'
		#include <fcntl.h>
		#include <signal.h>
		#include <stdio.h>
		int main(void) {
			sigset_t mask;
			sigprocmask(SIG_BLOCK, 0, &mask);
			for (int n = 1; n < 32; n++)
				printf("%d%d%d ", sigismember(&mask, n), signal(n, SIG_DFL) == SIG_IGN, fcntl(n, F_GETFD));
		}
	EOF
	local launcher=(env --ignore-signal=CHLD --ignore-signal=HUP --block-signal=USR1)
	run -0 --separate-stderr "${launcher[@]}" ./show
	local bare=$output
	run -0 --separate-stderr "${launcher[@]}" "$PSYM" record ./show
	assert_equal "$output" "$bare"
}

@test "a command that cannot run gives the shell's statuses and the cause" {
	run -127 "$PSYM" record no-such-command
	assert_contains "$output" "not found"
	printf '#!/no/such/shell\n' >orphaned
	run -126 "$PSYM" record ./orphaned
	chmod +x orphaned
	run -127 "$PSYM" record ./orphaned
	assert_contains "$output" "interpreter is missing"
	run -127 "$PSYM" record orphaned
	assert_contains "$output" "did you mean ./orphaned?"
}

@test "flags become settings, and override the environment's" {
	PSAMP_FREQ=nonsense run -0 "$PSYM" record -F 99 --engine timer --max-size 1M --rotate \
		--no-save-names -o out env
	for variable in FREQ=99 ENGINE=timer MAX_SIZE=1M ROTATE=on SAVE_NAMES=off "DIR=$WORK/out"; do
		grep -qxF "PSAMP_$variable" <<<"$output"
	done
}

@test "a bad or mistyped setting stops psym before the command starts" {
	assert_refused 2 "--freq cannot be '0'" "$PSYM" record -F 0
	assert_refused 2 "did you mean timer?" "$PSYM" record --engine timmer
	assert_refused 2 "did you mean page-faults?" "$PSYM" record -e cpu,pagefaults
	assert_refused 2 "'free p=%zz' is no probe" "$PSYM" record --probe malloc --probe 'free p=%zz'
	assert_refused 2 "PSAMP_DELAY cannot be 'soon'" env PSAMP_DELAY=soon "$PSYM" record
	assert_refused 2 "did you mean PSAMP_FREQ?" env PSAMP_FREQUENCY=99 "$PSYM" record
}

@test "a folder that cannot be written stops psym before the command starts" {
	mkdir -m 555 closed
	touch file
	assert_refused 125 "Permission denied" as_user psym record -o closed/data
	assert_refused 125 "Not a directory" "$PSYM" record -o file
}

@test "children that change their folder still record into the same run" {
	mkdir elsewhere
	"$PSYM" record sh -c 'cd elsewhere && "$0" 100 && "$0" 100; true' "$WORKLOADS/errand"
	assert_report '[.processes[] | select(.comm == "errand")] | length == 2'
	assert_equal "$(ls elsewhere)" ""
}

@test "each use is a run of its own, also from inside a recorded program" {
	"$PSYM" record -o outer "$PSYM" record -o inner sh -c 'echo "$LD_PRELOAD" >preload'
	assert_equal "$(<preload)" "$LIBPSAMP"
	"$PSYM" record -o inner "$WORKLOADS/errand" 50
	assert_report '[.processes[].comm] == ["errand"]' inner
}

@test "the user's own LD_PRELOAD stays, after the recorder" {
	LD_PRELOAD=libm.so.6 run -0 "$PSYM" record -q printenv LD_PRELOAD
	assert_equal "$output" "$LIBPSAMP:libm.so.6"
}

@test "a daemon is reported as still recording" {
	background "$PSYM" record sh -c '"$0" 60000 & until [ -e go ]; do sleep 0.05; done' \
		"$WORKLOADS/errand" 2>said
	wait_until assert_share add_up_order 1 100
	touch go
	wait_until grep 'still recording 1 of .* next: psym top' said
}

@test "the recorder is found beside psym, through a link, and in a path with spaces" {
	mkdir 'my tools'
	cp "$PSYM" 'my tools'
	ln -s 'my tools/psym' link
	assert_refused 125 "no libpsamp.so" ./link record
	cp "$LIBPSAMP" 'my tools'
	./link record "$WORKLOADS/errand" 200
	assert_share 'main;serve_customer;add_up_order' 80 100
}

@test "without perf events a static program runs, with a warning, also behind a #! line" {
	gcc -static "$ROOT/tests/workloads/errand.c" -o static
	run -0 deny_perf "$PSYM" record ./static 0
	assert_contains "$output" "./static is statically linked"
	assert_contains "$output" $'done\n'
	assert_contains "$output" "nothing was recorded"
	printf '#!/usr/bin/env -S A=b static 0\n' >script
	chmod +x script
	PATH=$WORK:$PATH run -0 deny_perf "$PSYM" record ./script
	assert_contains "$output" "static, which runs ./script, is statically linked"
}

@test "a program that has a loader but no libc, like a Go PIE, needs perf events" {
	echo 'void _start(void) { __builtin_trap(); }' | gcc -nostdlib -pie -fPIE -x c -o bare -
	run -1 deny_perf "$PSYM" doctor ./bare
	assert_contains "$output" "./bare uses no libc"
}

@test "a setuid program is warned of only if it changes the user" {
	[[ -u /usr/bin/su ]] || skip "su is not setuid here"
	grep -q 'NoNewPrivs:.0' /proc/self/status || skip "setuid has no effect here"
	run as_user psym record su --version
	assert_contains "$output" "su is setuid"
	install -m 4700 /bin/true own
	run -0 "$PSYM" record -q -o own.data ./own
	assert_equal "$output" ""
}

@test "an AddressSanitizer build is recorded" {
	gcc -O2 -fsanitize=address "$ROOT/tests/workloads/errand.c" -o sanitized
	"$PSYM" record ./sanitized 300
	assert_share 'main;serve_customer;add_up_order' 50 100
}
