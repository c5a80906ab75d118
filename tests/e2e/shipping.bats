#!/usr/bin/env bats
# What `make install`, `make deb` and `make dist` give works away from the checkout.
#
# Needs: deb dist bubblewrap man-db musl-tools openssl python3 sqlite3

load ../support/common
load ../support/image
load ../stores/store

SYSROOT=$CONDA/sysroot_linux-64/x86_64-conda-linux-gnu/sysroot

assert_profiles() {
	as_user "$1" record "$WORKLOADS/errand" 300
	run -0 as_user "$1" report
	assert_contains "$output" add_up_order
	assert_report '.samples > 30 and .complete_stacks >= 0.97'
}

# completions WORD...: what bash offers for the last word.
completions() {
	# shellcheck disable=SC2016
	bash -c 'source "$0"; COMP_WORDS=(psym "$@") COMP_CWORD=$#; _psym; echo "${COMPREPLY[*]}"' \
		"$BUILD/manual/completion" "$@"
}

@test "make install honours DESTDIR and PREFIX, and make uninstall undoes it" {
	project_make install "DESTDIR=$WORK/my root" PREFIX=/opt/psamp
	assert_profiles "$WORK/my root/opt/psamp/bin/psym"
	project_make uninstall "DESTDIR=$WORK/my root" PREFIX=/opt/psamp
	assert_equal "$(find 'my root' -type f)" ""
}

@test "every command has a manual page that formats cleanly and lists its flags" {
	project_make install "PREFIX=$WORK"
	local command flag page commands
	commands=$("$PSYM" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
	assert_contains "$commands" record
	for command in $commands; do
		page=$(man --warnings -M share/man "psym-$command" 2>warnings)
		assert_equal "$(<warnings)" ""
		for flag in $("$PSYM" help "$command" | grep -oP '^ {2}(-., | {4})\K--\S+'); do
			assert_contains "$page" "$flag"
		done
	done
	assert_contains "$(man -M share/man 7 psamp)" PSAMP_MAX_SIZE
}

@test "bash completes commands, flags, choices and the program to record" {
	assert_equal "$(completions doc)" doctor
	assert_equal "$(completions report --sym)" --symfs
	assert_equal "$(completions record --engine '')" "auto perf timer"
	assert_equal "$(completions record -e pa)" page-faults
	assert_equal "$(completions report --sort t)" total
	assert_equal "$(completions record --unwind = f)" fp
	assert_contains "$(completions record -F 99 -- sqlite)" sqlite3
	assert_equal "$(completions record ls --eng)" ""
}

@test "the Debian package declares its libraries, and what it unpacks profiles a program" {
	project_make deb
	local packages=("$BUILD"/psamp_*.deb)
	assert_contains "$(dpkg-deb -f "${packages[-1]}" Depends)" libdw1
	dpkg-deb -x "${packages[-1]}" root
	[ -f root/usr/share/man/man1/psym-record.1.gz ]
	[ -f root/usr/include/psamp.h ]
	[ -f root/usr/share/bash-completion/completions/psym ]
	assert_profiles root/usr/bin/psym
}

@test "the dist folder records and reports in an image that has only glibc 2.28" {
	[[ -d $SYSROOT ]] || skip "no glibc 2.28 sysroot: tools/dev/setup dist needs micromamba or conda"
	need_namespaces
	project_make dist
	cp -r "$BUILD/dist" dist
	assert_between "$(du -sk --exclude=push --exclude=licences dist | cut -f 1)" 100 4096
	[ -f dist/psamp.h ]
	zgrep -q 'Permission is hereby granted' dist/licences/libunwind8.gz

	mkdir -p image/{app,lib64,out,psamp}
	cp "$SYSROOT"/lib64/{ld-linux-x86-64.so.2,lib{c.so.6,dl.so.2,pthread.so.0,rt.so.1}} image/lib64
	gcc -O2 --sysroot="$SYSROOT" -B"$SYSROOT/usr/lib64" -L"$SYSROOT/usr/lib64" \
		"$ROOT/tests/workloads/errand.c" -o image/app/errand
	cp "$SYSROOT/usr/bin/getconf" image/app
	run -0 recorded_in image dist /app/getconf GNU_LIBC_VERSION
	assert_equal "$output" "glibc 2.28"

	contained image dist /psamp/psym record -o /out /app/errand 400
	run -0 contained image dist /psamp/psym report /out
	assert_contains "$output" add_up_order
	assert_report '.samples > 30 and .complete_stacks >= 0.97' out
	assert_share '__libc_start_main;main;serve_customer;add_up_order' 85 100 out

	contained image dist /psamp/psym record -o /out -e alloc /app/getconf GNU_LIBC_VERSION
	assert_report '.bytes > 0 and .complete_stacks == 1' out
}

@test "the dist library needs no libpthread, and keeps its signal when that is loaded later" {
	[[ -d $SYSROOT ]] || skip "no glibc 2.28 sysroot: tools/dev/setup dist needs micromamba or conda"
	need_namespaces
	project_make dist
	cp -r "$BUILD/dist" dist
	mkdir -p image/{app,lib64,out,psamp}
	cp "$SYSROOT"/lib64/{ld-linux-x86-64.so.2,lib{c.so.6,dl.so.2}} image/lib64
	gcc -O2 -D_GNU_SOURCE --sysroot="$SYSROOT" -B"$SYSROOT/usr/lib64" -L"$SYSROOT/usr/lib64" \
		"$ROOT/tests/workloads/without_libpthread.c" -ldl -o image/app/lone
	run -0 recorded_in image dist /app/lone looks_for_threads
	assert_equal "$output" ok
	assert_share ';work' 70 100 out

	cp "$SYSROOT/lib64/libpthread.so.0" image/lib64
	recorded_in image dist /app/lone looks_for_threads
	rm -r out
	recorded_in image dist /app/lone loads_it_later
	assert_share ';in_late_thread;work' 70 100 out
}

@test "the dist folder records, reports and passes doctor in an image that has only musl" {
	[[ -d $SYSROOT ]] || skip "no glibc 2.28 sysroot: tools/dev/setup dist needs micromamba or conda"
	need_namespaces
	project_make dist
	cp -r "$BUILD/dist" dist
	mkdir -p image/{app,lib,out,psamp}
	cp /lib/ld-musl-*.so.1 image/lib
	musl-gcc -O2 -Wl,--eh-frame-hdr "$ROOT/tests/workloads/errand.c" -o image/app/errand
	run -0 recorded_in image dist /app/errand 400
	assert_equal "$output" "done"
	assert_share '^[^[].*;main;serve_customer;add_up_order' 85 100 out

	contained image dist /psamp/psym record -o /out /app/errand 400
	run -0 contained image dist /psamp/psym report /out
	assert_contains "$output" add_up_order
	assert_report '.samples > 30 and .complete_stacks >= 0.97' out
	run -0 contained image dist --chdir /out /psamp/psym doctor /app/errand
}

@test "the dist folder pushes from an image that has nothing else" {
	[[ -d $SYSROOT ]] || skip "no glibc 2.28 sysroot: tools/dev/setup dist needs micromamba or conda"
	need_namespaces
	project_make dist
	cp -r "$BUILD/dist" dist
	[ -f dist/licences/libcurl4.gz ]
	make_certificate
	start_store --certificate server.pem
	mkdir -p image/{etc,out,psamp}
	echo "127.0.0.1 store" >image/etc/hosts
	cp authority.pem image
	as_user psym record -o out "$WORKLOADS/errand" 100
	as_user bwrap --unshare-user --clearenv --ro-bind image / --ro-bind dist /psamp --bind out /out \
		/psamp/psym push --to "https://store:$(<port)" --ca-file /authority.pem --service shop /out
	assert_near "$(delivered)" "$(report_field .seconds out)" 0.001
	assert_contains "$(delivered_stacks)" 'main;serve_customer;add_up_order'
}
