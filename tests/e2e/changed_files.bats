#!/usr/bin/env bats
# What becomes of names when a program is rebuilt, moved or deleted after it was recorded.
#
# Needs: bubblewrap go lld python3
load ../support/common
load ../support/names
load ../support/scenario

ROUNDS=200000000

# record_app [NAME=VALUE]...
record_app() {
	preloaded "$@" ./app "$ROUNDS"
}

# A build in which another function lies exactly where churn was.
rebuild_app() {
	gcc -O2 -g -Dchurn=other -DSALT=54321 "$@" "$NAMES/app.c" -o app
}

@test "a rebuilt program is named with the remedy, and never lends its new names" {
	for id in sha1 none; do
		build_app gcc -g "-Wl,--build-id=$id"
		record_app PSAMP_SAVE_NAMES=off
		install -Dp app kept/app
		rebuild_app "-Wl,--build-id=$id"
		run -0 psym report
		assert_contains "$output" "$WORK/app was rebuilt or replaced after it was recorded"
		assert_contains "$output" "--symfs"
		assert_lacks "$output" other
		assert_lacks "$output" churn
		assert_share 'main;churn;middle' 30 100 --symfs kept
	done
}

@test "--symfs finds a deleted program by build-id under any name, at any depth" {
	build_app gcc -g
	record_app PSAMP_SAVE_NAMES=off
	mkdir -p root/deep/down
	mv app root/deep/down/renamed
	assert_contains "$(psym report)" "$WORK/app was deleted"
	rebuild_app
	install -D app "root$WORK/app"
	assert_share 'main;churn;middle' 30 100 --symfs root
	assert_lacks "$(psym report --symfs root)" "was rebuilt"
}

@test "the saved copy names a program that was rebuilt, with or without a build-id" {
	for flags in -fuse-ld=lld -Wl,--build-id=none; do
		build_app gcc -g "$flags"
		record_app
		rebuild_app "$flags"
		assert_share '__libc_start_main.*;main;churn(;|$)' 70 100
		assert_contains "$(psym report)" "names come from the saved copy"
	done
}

@test "a saved copy answers as the original does without its DWARF, PLT stubs included" {
	build_app gcc -g
	record_app
	objdump -d app | awk '/^ +[0-9a-f]+:/ { sub(":", "", $1); print $1 }' >addresses
	expected=$(psym symbolize --names-only -e app <addresses)
	assert_contains "$expected" puts@plt
	saved=$(echo psamp.data/symbols/"$(build_id app)"-*.elf)
	ln -s "../$saved" "$(mktemp -d ./saved.XXX)/app"
	assert_equal "$(psym symbolize -e saved.*/app <addresses 2>/dev/null)" "$expected"
}

@test "a debug file adds lines to a program that is gone" {
	build_app gcc -g
	split_debug_file
	record_app
	rm app
	assert_share ";app\+$(head -n 1 addresses)(;|$)" 70 100
	assert_share 'main;churn;middle' 30 100 --debug-dir .
}

@test "a plain LD_PRELOAD run keeps its names after its container has been deleted" {
	bwrap --dev-bind / / true || skip "no mount namespace here"
	build_app gcc
	mkdir -p image/opt/out out
	cp app "$LIBPSAMP" image/opt
	ldd app | grep -o '/[^ ]*' | xargs cp --parents -t image
	chmod -R a+rwX out
	as_user bwrap --ro-bind image / --bind out /opt/out --unshare-pid --setenv PSAMP_DIR /opt/out \
		--setenv LD_PRELOAD /opt/libpsamp.so /opt/app "$ROUNDS"
	rm -r image app
	assert_share '(^|;)churn(;|$)' 70 100 out
}

@test "the saved table of a stripped Go program names its functions" {
	GOCACHE=$WORK/cache go build -ldflags='-s -w -linkmode=external' -o app "$NAMES/app.go"
	preloaded ./app "$ROUNDS"
	rm app
	assert_share 'runtime.main;.*main.churn' 50 100
}

@test "time in the vDSO is named, also where clock_gettime is only a jump" {
	assert_named() {
		assert_report '[.functions[] | select(.module == "[vdso]")]
			| max_by(.self_seconds).name | test("clock_gettime")'
	}
	preloaded /usr/bin/python3 -c 'import time
while time.process_time() < 0.5: [time.monotonic() for _ in range(1000)]'
	assert_named
	[[ $(uname -m) == x86_64 ]] || return 0
	saved=$(echo psamp.data/symbols/*-0000000000.elf)
	cat >vdso.s <<-'END'
		.globl clock_gettime
		.type clock_gettime, @function
		clock_gettime: .byte 0xe9, 0, 0, 0, 0
		.size clock_gettime, 5
		.cfi_startproc
		.fill 0x8000, 1, 0x90
		.cfi_endproc
	END
	gcc -shared -nostdlib -s vdso.s -o vdso "-Wl,--build-id=0x$(build_id "$saved")" \
		-Wl,-z,noseparate-code
	mv vdso "$saved"
	assert_named
}

build_plugin() {
	gcc -O2 -D_GNU_SOURCE -shared -fPIC "$NAMES/plugin.c" "$@"
}

@test "a library that is deleted after dlopen, or comes from a closed memfd, has all its names" {
	for id in sha1 none; do
		build_plugin "-Wl,--build-id=$id" -o plugin.so
		for scenario in deleted from_memory; do
			record_scenario vanishing_plugins "$scenario" plugin.so
			assert_share '^_start;.*;run_plugin;enter;inner' 85 100 || fail "$scenario, $id"
		done
	done
}

@test "if its file is out of reach, it has its exported names and no wrong one" {
	build_plugin -o plugin.so
	record_scenario vanishing_plugins deleted_and_locked plugin.so
	assert_share ';run_plugin;enter;unpacked.so\+0x' 85 100
}

@test "two builds of one path, size and date without a build-id keep their own names" {
	build_plugin -Wl,--build-id=none -DHIDDEN=first -o first.so
	build_plugin -Wl,--build-id=none -DHIDDEN=other -o other.so
	assert_equal "$(stat -c %s first.so)" "$(stat -c %s other.so)"
	record_scenario vanishing_plugins in_turn first.so other.so
	assert_share ';enter;first' 40 55
	assert_share ';enter;other' 40 55
	record_scenario PSAMP_SAVE_NAMES=off vanishing_plugins in_turn first.so other.so
	assert_share ';enter;other' 40 55
}
