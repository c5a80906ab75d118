#!/usr/bin/env bats
# The ELF, DWARF and pack readers on damaged files, under AddressSanitizer and UBSan.
#
# Needs: g++ clang libclang-rt-dev llvm go python3
load ../support/common
load ../support/names

SANITIZED=$BUILD/fuzz/psym

setup_file() {
	project_make sanitized
}

damage() {
	/usr/bin/python3 "$ROOT/tests/fuzz/damage.py" "${FUZZ_SEED:-1}" "${FUZZ_ROUNDS:-120}" "$@"
}

# survives_damage_to FILE ARGUMENT...: different answers show that the damage reached what is read.
survives_damage_to() {
	run -0 damage "$1" "$SANITIZED" "${@:2}"
	((output > 1))
}

@test "the check notices a read past a section's end, undefined behaviour and a plain build" {
	build_app gcc -g
	clang -fsanitize=address,undefined -fno-sanitize-recover=all -no-pie -Wl,--wrap=elf_begin \
		"$ROOT/tests/fuzz/unmapped_elf.c" -lelf -o faulty -x c - <<-'EOF'
			#include <fcntl.h>
			#include <libelf.h>
			int main(int argc, char **argv) {
				if (argc > 1) return 1 << (argc + 30);
				elf_version(EV_CURRENT);
				Elf *elf = elf_begin(open("intact", O_RDONLY), ELF_C_READ_MMAP, 0);
				Elf_Data *data = elf_getdata(elf_getscn(elf, 1), 0);
				return ((char *)data->d_buf)[data->d_size] & 1;
			}
		EOF
	cp app intact
	run -1 damage app ./faulty
	assert_contains "$output" heap-buffer-overflow
	run -1 damage intact ./faulty shift
	assert_contains "$output" "shift exponent"
	run -1 damage app "$PSYM" symbolize -e app
	assert_contains "$output" "without AddressSanitizer"
}

@test "no damage to a C program or its DWARF faults psym" {
	build_app gcc -g
	survives_damage_to app symbolize -e app
}

@test "no damage to a C++ program or its compressed DWARF 4 faults psym" {
	g++ -O2 -gdwarf-4 -gz "$NAMES/app.cc" -o app
	addresses_in app 'main|shop' >addresses
	survives_damage_to app symbolize -e app
}

@test "no damage to split DWARF faults psym" {
	build_app clang -g -gsplit-dwarf -Qunused-arguments
	llvm-dwp app.dwo -o app.dwp
	survives_damage_to app.dwp symbolize -e app
}

@test "no damage to a Go table faults psym" {
	GOCACHE=$WORK/cache go build -o app "$NAMES/app.go"
	addresses_in app '^main\.' >addresses
	strip app
	survives_damage_to app symbolize -e app
}

@test "no damage to types and parameters faults psym probe" {
	cp "$WORKLOADS/calls" app
	touch addresses
	survives_damage_to app probe --vars many app
}

@test "no damage inside a pack faults psym" {
	cp "$ROOT/tests/data/version1.pack" app.pack
	touch addresses
	survives_damage_to app.pack export --format callgrind app.pack
}
