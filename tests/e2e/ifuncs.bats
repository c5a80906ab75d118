#!/usr/bin/env bats
# The targets of resolved IFUNCs have names in a stripped libc.
#
# Core test
load ../support/common

# Copies libc under another build-id, so that its debug file is not found.
setup() {
	common_setup
	cc -O2 -fno-builtin "$ROOT/tests/workloads/planted/shop.c" -o shop
	LIBC=$(ldd shop | awk '$1 == "libc.so.6" { print $3 }')
	cp "$LIBC" libc.so.6
	local note
	note=$(objdump -h libc.so.6 | awk '$2 == ".note.gnu.build-id" { print $6 }')
	printf other | dd of=libc.so.6 bs=1 seek=$((16#$note + 16)) conv=notrunc status=none
}

# Each of the four has a good share, and lies where libc's debug file has an implementation of it.
assert_named() {
	local name address
	for name in memmove strlen memcmp strchr; do
		assert_share "copy_orders;$name\$" 2 90
	done
	assert_share 'copy_orders;libc\.so\.6\+' 0 2
	for name in memmove strlen memcmp strchr; do
		address=$(psym annotate --json "$name" | jq -r '.instructions[0].address')
		psym symbolize --names-only -e "$LIBC" "$address" | grep -E "__${name/move/(move|cpy)}_"
	done
}

@test "memmove and its kin are named, with perf events refused" {
	as_user deny_perf psym record -q env "LD_LIBRARY_PATH=$WORK" ./shop copies
	assert_named
	psym pack -o all.pack
	rm libc.so.6
	assert_share 'copy_orders;memmove$' 2 90
	assert_share 'copy_orders;memmove$' 2 90 all.pack
}

@test "they are named from outside too" {
	perf_allowed || skip "perf events are refused"
	as_user psym record -q --outside env "LD_LIBRARY_PATH=$WORK" ./shop copies
	assert_named
}
