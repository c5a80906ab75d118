#!/usr/bin/env bats
# psym pack, and reading what it makes.
#
# Core test
load ../support/common
load ../support/names

KEPT=$ROOT/tests/data/version1.pack

pack_app() {
	build_app gcc -g
	preloaded ./app 200000000
	psym pack -o app.pack
}

@test "a pack gives the same stacks and lines once the program and the recording are gone" {
	pack_app
	for format in folded callgrind; do
		psym export --format "$format" -o "$format"
	done
	assert_contains "$(<folded)" 'churn;middle'
	assert_contains "$(<callgrind)" app.c
	rm -r app psamp.data
	for format in folded callgrind; do
		run -0 psym export --format "$format" app.pack
		assert_equal "$output" "$(<"$format")"
	done
	assert_share 'main;churn(;\[.*)?$' 70 100 --names-only app.pack
}

@test "every reading command takes a pack" {
	pack_app
	rm -r app psamp.data
	assert_contains "$(psym report app.pack)" churn
	assert_contains "$(psym annotate churn app.pack)" 'middle(i)'
	assert_contains "$(psym diff app.pack app.pack)" app.pack
	assert_contains "$(psym dump app.pack)" "$WORK/app"
	psym pack app.pack -o again.pack
	assert_equal "$(psym export --format folded again.pack)" \
		"$(psym export --format folded app.pack)"
}

@test "a pack of several recordings reads as their sum, also beside a folder" {
	build_app gcc -g
	for name in a b c; do
		preloaded "PSAMP_DIR=$name" ./app 100000000
	done
	psym pack a b -o - >ab.pack
	assert_share ';main;churn' 70 100 ab.pack
	assert_equal "$(psym export --format folded ab.pack c | sort)" \
		"$(psym export --format folded a b c | sort)"
}

@test "a pack remembers a missing file, and --symfs still mends it" {
	build_app gcc -g
	preloaded PSAMP_SAVE_NAMES=off ./app 200000000
	install -D app kept/app && rm app
	run -0 psym pack -o app.pack
	assert_contains "$output" "$WORK/app was deleted"
	assert_contains "$(psym report app.pack)" "$WORK/app was deleted"
	assert_share 'churn;middle' 30 100 app.pack --symfs kept
	assert_lacks "$(psym report app.pack --symfs kept)" "was deleted"
}

@test "a pack of version 1 still opens" {
	run -0 psym export --format folded "$KEPT"
	assert_equal "$(grep ^_start <<<"$output" | LC_ALL=C sort)" "$(<"${KEPT%.pack}.folded")"
	assert_contains "$(psym export --format callgrind "$KEPT")" /src/app.c
}

@test "a cut, garbled, lengthened or newer pack is refused with the reason" {
	refuses() {
		run -1 psym report bad.pack
		assert_contains "$output" "$1"
	}
	overwrite() {
		cp "$KEPT" bad.pack
		printf %b "$2" | dd of=bad.pack bs=1 seek="$1" conv=notrunc status=none
	}
	for size in 8 19 20 100 $(($(stat -c %s "$KEPT") - 1)); do
		head -c "$size" "$KEPT" >bad.pack
		refuses "bad.pack is damaged: it is cut short"
	done
	cat "$KEPT" "$KEPT" >bad.pack
	refuses "there is data after its end"
	overwrite 300 garble
	refuses "bad.pack is damaged"
	overwrite 18 '\x7f'
	refuses "its header does not match"
	overwrite 8 '\x02'
	refuses "read it with a newer psym"
}

@test "a failed psym pack leaves the old pack in place" {
	cp "$KEPT" app.pack
	run -1 psym pack absent -o app.pack
	cmp "$KEPT" app.pack
	run -2 psym pack app.pack
	assert_contains "$output" "-o FILE"
}
