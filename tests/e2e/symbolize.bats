#!/usr/bin/env bats
# psym symbolize on the output of each compiler and linker.
#
# Needs: g++ clang lld llvm go rust python3 python3-dbg gcc-aarch64-linux-gnu libc6-dev-arm64-cross
load ../support/common
load ../support/names

compare() {
	"$ROOT/tools/dev/compare-symbolizers" --psym "$PSYM" --count 3000 --verbose "$@"
}

# plt_names OBJDUMP FILE: "ADDRESS NAME" for the first and last instruction of each named stub.
plt_names() {
	"$1" -d "$2" | awk '
		/^[0-9a-f]+ <[a-z_].*@plt>:/ && !/[-+]0x/ { name = $2; gsub(/[<>:]/, "", name); next }
		/^$|^[0-9a-f]+ </ { name = "" }
		name && /\t(jmp|bnd jmp|adrp|br|bti|endbr64)/ { sub(":", "", $1); print "0x" $1, name }'
}

assert_plt_named() {
	plt_names "$@" >expected
	assert_contains "$(<expected)" puts@plt
	assert_equal "$(cut -d' ' -f1 expected | psym symbolize -e "$2")" "$(<expected)"
}

@test "GCC's output gives lines and inlined frames in every DWARF version, PIE or not" {
	for flags in -gdwarf-{2,3,4,5} '-g -gdwarf64' '-g -no-pie' '-g -static' '-g -flto'; do
		echo "with $flags"
		# shellcheck disable=SC2086
		build_app gcc $flags
		assert_c_chain app
	done
}

@test "so does that of clang and lld, which has no aranges" {
	for flags in -gdwarf-{4,5} '-g -no-pie' '-g -flto' '-g -flto=thin' -gline-tables-only; do
		echo "with $flags"
		# shellcheck disable=SC2086
		build_app clang -fuse-ld=lld -Qunused-arguments $flags
		assert_c_chain app
	done
}

@test "a function that the linker discarded lends no line to live code" {
	for linker in bfd gold lld; do
		for version in 4 5; do
			build_app gcc "-gdwarf-$version" "-fuse-ld=$linker" -ffunction-sections \
				-Wl,--gc-sections
			assert_lacks "$(nm app)" discarded
			assert_c_chain app
			assert_equal "$(addresses_in app '^_start$' | chains app)" _start
		done
	done
}

@test "sections compressed with zlib, zstd or in GNU's old way are read" {
	build_app gcc -g
	for method in zlib zstd zlib-gnu; do
		objcopy "--compress-debug-sections=$method" app "$method"
		assert_between "$(stat -c %s "$method")" 1 "$(stat -c %s app) - 1"
		assert_c_chain "$method"
	done
}

@test "an AArch64 file is read on any machine" {
	build_app aarch64-linux-gnu-gcc -g
	assert_c_chain app
}

@test "C++ names are demangled, overloads stay apart and local classes are found" {
	for compiler in g++ clang++; do
		"$compiler" -O2 -g "$NAMES/app.cc" -o app
		answers=$(addresses_in app 'sell|greet' | chains app)
		ring=$(marked app.cc RING)
		assert_contains "$answers" \
			"shop::Till<int>::ring(int)@$ring < shop::sell(int)@$(marked app.cc SELL)"
		assert_contains "$answers" "shop::sell(std::"
		assert_contains "$answers" \
			"ring(long)@$ring < main::Clerk::greet(long)@$(marked app.cc GREET)"
		compare app
	done
}

@test "Rust names are demangled without their hash, and agree with llvm-symbolizer" {
	rustc -C opt-level=1 -g "$NAMES/app.rs" -o app
	run -0 chains app < <(addresses_in app 'Mixer.*churn')
	assert_contains "${output//[<>]/}" "app::Mixer::step@$(marked app.rs STEP) "
	assert_contains "${output//[<>]/}" "app::Mixer::churn@$(marked app.rs CHURN)"
	compare app
}

@test "Go gives the same frames from DWARF and, when stripped, from its own table" {
	expected="main.innermost@$(marked app.go INNERMOST) < main.middle@$(marked app.go MIDDLE)"
	expected+=" < main.churn@$(marked app.go CHURN)"
	for flags in -buildmode=exe -buildmode=pie '-buildmode=pie -ldflags=-linkmode=external'; do
		echo "with $flags"
		# shellcheck disable=SC2086
		GOCACHE=$WORK/cache go build $flags -o app "$NAMES/app.go"
		addresses_in app '^main.churn$' >addresses
		strip app -o stripped
		assert_contains "$(chains app <addresses)" "$expected"
		assert_equal "$(chains stripped <addresses)" "$(chains app <addresses)"
	done
}

@test "Go's inlined calls are found when moduledata gains fields, as it did in Go 1.27" {
	GOCACHE=$WORK/cache go build -o app "$NAMES/app.go"
	addresses_in app '^main.churn$' >addresses
	strip app -o stripped
	/usr/bin/python3 - "$(nm app | awk '$3 == "runtime.pclntab" { print $1 }')" <<-'END'
		import sys
		image = bytearray(open("stripped", "rb").read())
		module = image.rindex(int(sys.argv[1], 16).to_bytes(8, "little"))
		types, end = module + 8 * 36, module + 8 * 50
		image[types:end] = image[types : types + 8] * 3 + image[types : end - 24]
		open("stripped", "wb").write(image)
	END
	assert_contains "$(chains stripped <addresses)" main.innermost
	assert_equal "$(chains stripped <addresses)" "$(chains app <addresses)"
}

@test "libc and Python agree with llvm-symbolizer" {
	run -0 compare "$(realpath "$(cc -print-file-name=libc.so.6)")" "$(type -P python3-dbg)"
	assert_equal "$(grep -cE 'agree; [23][0-9]{3} have lines, [0-9]{3,} inlined' <<<"$output")" 2
}

@test "of a function's aliases, the one that programs call is shown" {
	libc=$(cc -print-file-name=libc.so.6)
	for name in malloc read puts; do
		address=$(nm -D "$libc" | awk -v name="$name" 'index($3, name "@@") == 1 { print $1 }')
		assert_equal "$(chains "$libc" --names-only <<<"$address")" "$name"
	done
}

@test "stripped code is grouped by function, and never named after the symbol before it" {
	build_app gcc -rdynamic
	strip app
	assert_equal "$(chains app <addresses)" "app+$(head -n 1 addresses)"
}

@test "assembly without sizes or CFI is grouped by function, stripped or not" {
	cc -shared -nostartfiles "$NAMES/bare.s" -o libbare.so
	strip libbare.so -o stripped.so
	start() { nm libbare.so | awk -v name="$1" '$3 == name { sub(/^0+/, "0x", $1); print $1 }'; }
	for name in exported called in_table; do
		seq "$(($(start $name)))" "$(($(start $name) + 40))" | xargs printf '%#x\n' >addresses
		assert_equal "$(chains libbare.so <addresses)" $name
		[[ $name == exported ]] || name=stripped.so+$(start $name)
		assert_equal "$(chains stripped.so <addresses)" "$name"
	done
}

@test "a stripped glibc's cancellation helpers are told from the functions that call them" {
	cc -shared -nostartfiles "$NAMES/cancellation.s" -o unstripped.so
	strip unstripped.so -o libc.so.6
	assert_equal "$(addresses_in unstripped.so '^helper' | chains libc.so.6)" "[syscall_cancel]"
	assert_lacks "$(addresses_in unstripped.so '^wrapper' | chains libc.so.6)" syscall_cancel
}

@test "PLT stubs are named as objdump names them" {
	for flags in '' -no-pie -Wl,-z,now '-fcf-protection -Wl,-z,ibtplt' -fuse-ld={gold,lld}; do
		echo "with $flags"
		# shellcheck disable=SC2086
		build_app gcc $flags
		strip app
		assert_plt_named objdump app
	done
	for flags in '' '-no-pie -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt'; do
		# shellcheck disable=SC2086
		build_app aarch64-linux-gnu-gcc $flags 2>/dev/null
		assert_plt_named aarch64-linux-gnu-objdump app
	done
}

@test "a stub that leads to an ifunc is named after it" {
	build_app gcc -static
	run -0 chains app < <(objdump -d -j .plt app | awk '/jmp/ { sub(":", "", $1); print $1 }')
	assert_contains "$output" strlen@plt
	assert_lacks "$output" app+0x
}

@test "answers keep the order and the repeats of the input" {
	build_app gcc -g
	first=$(head -n 1 addresses)
	run -0 psym symbolize --json -e app <<<"$first"$'\r\n\n0 '"${first#0x}"
	assert_equal "$(jq -sc 'map([.address, .frames[-1].function])' <<<"$output")" \
		"[[\"$first\",\"churn\"],[\"0x0\",null],[\"$first\",\"churn\"]]"
}

@test "a name with an escape code in it stays text" {
	build_app gcc
	objcopy --redefine-sym $'churn=a\e[2J"\xff' app
	assert_contains "$(psym symbolize -e app <addresses)" 'a\x1b[2J"\xff'
	assert_equal "$(chains app <addresses)" $'a\e[2J"\\xff'
}

@test "a wrong file or address gets a message that names it" {
	build_app gcc
	mkfifo pipe
	run -1 psym symbolize -e pipe 1
	assert_contains "$output" "pipe is not a little-endian ELF file"
	run -1 psym symbolize -e absent 1
	assert_contains "$output" "cannot open absent"
	run -1 psym symbolize -e app main
	assert_contains "$output" '"main" is not an address'
	run -2 psym symbolize 1
	assert_contains "$output" "-e FILE"
}

@test "a bad address keeps its place, and the others are answered" {
	cp "$WORKLOADS/errand" app
	address=$(nm app | awk '$3 == "main" { print $1 }')
	run -1 --separate-stderr psym symbolize -e app --json <<<$'\xef\xbb\xbf'"$address: oops \"0x$address\","$'\r'
	assert_equal "$(jq -r '.input // .frames[-1].function' <<<"$output" | paste -sd ' ')" "main oops main"
}

@test "a Rust async function is found by its name" {
	rustc --edition 2021 -g -O "$ROOT/tests/workloads/names/async_parse.rs"
	psym record -- ./async_parse
	assert_report '.samples > 0 and any(.functions[]; .name | test("svc::parse::[{]"))' --focus svc::parse
}
