#!/usr/bin/env bats
# Symbols and DWARF that lie outside the program, and are used only if they are of its build.
#
# Needs: bubblewrap g++ clang llvm dwz debuginfod xz-utils python3
load ../support/common
load ../support/names

@test "--debug-dir finds a debug file by build-id under any name, at any depth" {
	build_app gcc -g
	split_debug_file
	mkdir -p store/a/b
	mv app.debug store/a/b/anything
	ln -s .. store/a/loop
	mkfifo store/pipe
	assert_lacks "$(chains app <addresses)" churn
	assert_c_chain app --debug-dir store
}

@test "--symfs finds a debug file in the root's usr/lib/debug" {
	build_app gcc -g
	split_debug_file
	id=$(build_id app)
	install -D app.debug "root/usr/lib/debug/.build-id/${id::2}/${id:2}.debug"
	assert_c_chain app --symfs root
}

@test "a debuglink is followed, with or without a build-id" {
	for id in sha1 none; do
		build_app gcc -g "-Wl,--build-id=$id"
		split_debug_file
		objcopy --add-gnu-debuglink=app.debug app
		assert_c_chain app
		install -D app.debug .debug/app.debug && rm app.debug
		assert_c_chain app
	done
}

@test "a debuglink to another build is refused and named" {
	for id in sha1 none; do
		build_app gcc -g "-Wl,--build-id=$id"
		split_debug_file
		objcopy --add-gnu-debuglink=app.debug app
		gcc -O2 -g -DSALT=7 "-Wl,--build-id=$id" "$NAMES/app.c" -o app.debug
		run -0 psym symbolize -e app <addresses
		assert_contains "$output" "app.debug is the debug file of another build"
		assert_lacks "$output" churn
	done
}

@test "MiniDebugInfo names local functions" {
	build_app gcc -g
	split_debug_file
	objcopy -S --keep-symbol=churn app.debug mini
	xz mini
	objcopy --add-section .gnu_debugdata=mini.xz app
	assert_equal "$(chains app <addresses)" churn
}

@test "names that dwz moved to a shared file are found, and a stale one is refused" {
	for flag in --no-import-optimize --dwarf-5; do
		g++ -O2 -g "$NAMES/app.cc" -o app
		addresses_in app 'sell|^main' >addresses
		expected=$(chains app <addresses)
		cp app twin
		dwz "$flag" -m shared.debug app twin
		assert_equal "$(chains app <addresses)" "$expected"

		install -D shared.debug store/shared.debug
		gcc -O2 -g "$NAMES/app.c" -o other
		cp other twin
		dwz "$flag" -m shared.debug other twin
		run -0 chains app <addresses
		assert_contains "$output" "DWARF in shared.debug, which is missing or of another build"
		assert_lacks "$output" "ring("
		assert_equal "$(chains app --debug-dir store <addresses)" "$expected"
	done
}

@test "split DWARF gives the same frames as whole DWARF, from .dwo files and from a .dwp" {
	for build in 'g++ -gdwarf-'{4,5} 'clang++ -gdwarf-'{4,5}; do
		echo "with $build"
		rm -f app.dwp
		$build -O2 "$NAMES/app.cc" -x c "$NAMES/app.c" -Wl,-z,muldefs -o whole
		$build -O2 -gsplit-dwarf -c "$NAMES/app.cc" -o one.o
		$build -O2 -gsplit-dwarf -c -x c "$NAMES/app.c" -o two.o
		$build one.o two.o -Wl,-z,muldefs -o app
		addresses_in app 'sell|^main|^churn|sort' >addresses
		expected=$(chains whole <addresses)
		assert_contains "$expected" "$(c_chain)"
		assert_equal "$(chains app <addresses)" "$expected"
		# llvm-dwp 14 never finishes on GCC's DWARF 5, and GNU dwp knows only version 4.
		[[ $build != 'g++ -gdwarf-5' ]] || continue
		llvm-dwp one.dwo two.dwo -o app.dwp
		rm ./*.dwo
		assert_equal "$(chains app <addresses)" "$expected"
	done
}

@test "a .dwo of another build is refused and named, and --debug-dir supplies the right one" {
	build_app gcc -g -gsplit-dwarf
	mkdir store
	objcopy --compress-debug-sections=zstd app.dwo store/app.dwo
	gcc -O2 -g -gsplit-dwarf -c -Dinnermost=renamed "$NAMES/app.c" -o app.o
	run -0 chains app <addresses
	assert_contains "$output" "app.dwo, which is missing or of another build"
	assert_lacks "$output" renamed
	assert_c_chain app --debug-dir store
}

@test "debuginfod supplies a debug file, and only when DEBUGINFOD_URLS asks for it" {
	build_app gcc -g
	split_debug_file
	mkdir served
	mv app.debug served
	port=$(free_port)
	# Debian 12's debuginfod listens on every address, so it gets a network with loopback alone.
	bwrap --dev-bind / / --unshare-net true || skip "no network namespace here"
	export -f chains wait_until fail
	# shellcheck disable=SC2016
	run -0 bwrap --dev-bind / / --unshare-net --unshare-pid --die-with-parent bash -c '
		debuginfod -F served -d :memory: -p "$1" >server.log 2>&1 3>&- &
		wait_until bash -c "exec 9<>/dev/tcp/127.0.0.1/$1 && echo -e \"GET /metrics HTTP/1.0\r\n\r\" >&9 &&
			grep -q found_debuginfo_total <&9"
		export DEBUGINFOD_CACHE_PATH=$PWD/cache
		chains app <addresses >without
		DEBUGINFOD_URLS=http://127.0.0.1:$1 no_proxy=127.0.0.1 chains app <addresses' - "$port"
	assert_contains "$output" "$(c_chain)"
	assert_lacks "$(<without)" churn
}

@test "a debuginfod server that stalls is asked once, with progress, and the report says so" {
	build_app gcc
	strip app
	psym record -- ./app 100000000
	background /usr/bin/python3 -c '
import socket
server, held = socket.create_server(("127.0.0.1", 0)), []
print(server.getsockname()[1], file=open("port", "w"), flush=True)
while True:
    held.append(server.accept()[0])
    print(held[-1].recv(4096).split()[1], file=open("requests", "a"), flush=True)'
	wait_until test -s port
	DEBUGINFOD_URLS=http://127.0.0.1:$(<port) DEBUGINFOD_TIMEOUT=2 DEBUGINFOD_CACHE_PATH=$PWD/cache \
		no_proxy=127.0.0.1 TERM=xterm run -0 script -qec "$PSYM report" /dev/null
	assert_contains "$output" "asking debuginfod for app"
	assert_contains "$output" "app has no debug file: debuginfod timed out"
	assert_contains "$output" "app+0x"
	assert_equal "$(wc -l <requests)" 1
}

@test "DWARF that cannot be inflated is named, and the symbols still serve" {
	build_app gcc -g -gz
	offset=$(objdump -h app | awk '$2 == ".debug_info" { print $6 }')
	printf garble | dd of=app bs=1 seek=$((16#$offset + 40)) conv=notrunc status=none
	run -0 psym symbolize -e app <addresses
	assert_contains "$output" "the DWARF in app is damaged"
	assert_contains "$output" churn
}

@test "a debug file can be asked by itself" {
	build_app gcc -g
	split_debug_file
	run -0 chains app.debug <addresses
	assert_contains "$output" "$(c_chain)"
	assert_lacks "$output" warning
}
