#!/usr/bin/env bats
# The PSAMP_* variables under plain LD_PRELOAD.
#
# Needs: bubblewrap clang libclang-rt-dev man-db python3
# shellcheck disable=SC2016,SC2154 # the inner shells expand; run sets stderr

load ../support/common
load ../support/image
load ../support/scenario

# Runs a shell and two children of it, which together must print one line and keep their status.
one_line_from() {
	run -3 as_user "LD_PRELOAD=$LIBPSAMP" "$@" sh -c '/bin/true; /bin/true; exit 3'
	assert_equal "${#lines[@]}" 1
}

@test "the library is silent on success" {
	run -0 preloaded sh -c /bin/true
	assert_equal "$output" ""
}

@test "a bad value gives one line with the remedy, and the default applies" {
	for setting in PSAMP_FREQ={fast,0,-5,1.5,99999999999999999999} PSAMP_ENGINE=gpu \
		PSAMP_UNWIND=x PSAMP_DELAY=5parsecs PSAMP_DURATION=0 PSAMP_MAX_SIZE={1,64X} \
		PSAMP_EVENT=cpu,nonsense PSAMP_ROTATE=maybe; do
		one_line_from "$setting"
		assert_contains "$output" "psamp: $setting is not valid"
		assert_contains "$output" "; use "
	done
	assert_report '.processes | length == 3'
}

@test "values from an env file with CRLF, quotes and ~ mean what they say, in children too" {
	run -0 preloaded "HOME=$WORK" PSAMP_DIR=$'"~/my data"\r' PSAMP_FREQ=$'99Hz\r' PSAMP_EVENT=CPU \
		PSAMP_ENGINE="'Timer'" env HOME=/elsewhere "$WORKLOADS/errand" 200
	assert_equal "$output $(ls)" "done my data"
	assert_share 'main;serve_customer' 50 100 'my data'
}

@test "flags take what variables take" {
	"$PSYM" record -e ALLOC,Cpu -c 512K --duration 1min --max-size 64mb "$WORKLOADS/errand" 100
	run -0 "$PSYM" report -e CPU --from 0.000ms --to '1m 30sec' -n 1k
	assert_contains "$output" add_up_order
	run -2 "$PSYM" report --to 1,5s
	assert_contains "$output" "not '1,5s': a comma could mark"
}

@test "a value with a newline or an escape code stays one line of text" {
	one_line_from PSAMP_FREQ=$'1\n\e[2J'
	assert_lacks "$output" $'\e'
}

@test "a mistyped name gets a suggestion" {
	one_line_from PSAMP_FREQUENCY=99
	assert_contains "$output" "did you mean PSAMP_FREQ?"
	one_line_from PSAMP_DRI=x
	assert_contains "$output" "did you mean PSAMP_DIR?"
}

@test "a folder that cannot be used gives one line with cause and remedy" {
	mkdir -m 555 locked
	touch file
	one_line_from PSAMP_DIR=locked/data
	assert_contains "$output" "(permission denied); set PSAMP_DIR"
	one_line_from PSAMP_DIR=file
	assert_contains "$output" "(not a folder); set PSAMP_DIR"
}

@test "a failure that only the children meet prints once, with its cause" {
	local children='for i in 1 2 3; do /bin/true & done; wait; exit 3'
	run -3 preloaded sh -c "export PSAMP_FREQ=fast; $children"
	assert_equal "${#lines[@]}" 1
	need_namespaces
	mkdir disk
	run -3 unshare -Urm sh -ec 'mount -t tmpfs -o size=4k none disk; exec "$@"' sh \
		env "LD_PRELOAD=$LIBPSAMP" PSAMP_DIR=disk sh -c "$children"
	assert_equal "${#lines[@]}" 1
	assert_contains "$output" "cannot record true in $WORK/disk (no space left); free some"
}

@test "a sandbox that forbids writing is named, and the folder is not blamed" {
	run -0 preloaded "$WORKLOADS/read_only" /bin/true
	assert_equal "${#lines[@]}" 1
	assert_contains "$output" "(a seccomp filter forbids it)"
	run -0 preloaded "$WORKLOADS/read_only" sh -c '/bin/true; /bin/true'
	assert_equal "${#lines[@]}" 1
	run -0 --separate-stderr preloaded man -l "$BUILD/manual/psym.1"
	assert_equal "${#stderr_lines[@]}" 1
	assert_contains "$stderr" "(a seccomp filter forbids it)"
}

@test "a program with AddressSanitizer options of its own starts, keeps them and is recorded" {
	echo 'const char *__asan_default_options(void) { return "atexit=1"; }' >options.c
	for compiler in gcc "clang -no-pie -shared-libasan -Wl,-rpath,$(clang -print-runtime-dir)"; do
		$compiler -O2 -fsanitize=address "$ROOT/tests/workloads/errand.c" options.c -o app
		run -0 preloaded ./app 200
		assert_contains "$output" "AddressSanitizer exit stats"
		assert_share 'main;serve_customer;add_up_order' 40 100
	done
}

@test "a warning into a closed pipe does not kill the host" {
	run -0 /usr/bin/python3 -c '
import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
print(subprocess.call(["/bin/true"], stderr=writer, env={"LD_PRELOAD": sys.argv[1], "PSAMP_FREQ": "x"}))
' "$LIBPSAMP"
	assert_equal "$output" 0
}

@test "PSAMP_ENGINE=perf says when it cannot be had" {
	run -0 as_user deny_perf env "LD_PRELOAD=$LIBPSAMP" PSAMP_ENGINE=perf true
	assert_contains "$output" "perf events are refused"
}

@test "missing parents of PSAMP_DIR are made" {
	record_scenario PSAMP_DIR=a/b/c/ host_tasks just_work
	assert_share ';work' 70 100 a/b/c
}

@test "a relative LD_PRELOAD still loads after a change of folder" {
	cp "$LIBPSAMP" .
	run -0 env LD_PRELOAD=./libpsamp.so "$WORKLOADS/host_tasks" spawn_elsewhere
	assert_equal "$output" ok
	assert_share ';work' 70 100
}

@test "PSAMP_DELAY and PSAMP_DURATION record only their window" {
	record_scenario PSAMP_DELAY=800ms PSAMP_DURATION=0.4s known_costs phases
	assert_share ';middle;' 70 100
	assert_share ';early;|;late;' 0 0
	assert_report '.seconds < 0.45'
}

@test "PSAMP_SAVE_NAMES=off saves no file" {
	record_scenario PSAMP_SAVE_NAMES=off host_tasks just_work
	assert_share ';work' 70 100
	assert_equal "$(find psamp.data -name '*.elf')" ""
}
