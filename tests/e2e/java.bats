#!/usr/bin/env bats
# HotSpot's methods and lines under plain LD_PRELOAD. The soak has the other versions.
#
# Needs: java conda:openjdk=8@openjdk8 conda:openjdk=11@openjdk11 conda:openjdk=25@openjdk25
load ../support/common
load ../support/java

mapfile -t JAVAS < <(javas 11 25)
((${#JAVAS[@]})) || JAVAS=("$(javas system)")

setup_file() {
	compile_java_workloads
}

@test "known shares of interpreted, compiled, inlined and native code are within 3 points" {
	for java in "${JAVAS[@]}"; do
		assert_java_shares "$java" 1.2
		assert_java_share ';Shares.fibonacci\(int\);Shares.fibonacci\(int\)' 5 35
		assert_java_share ';Shares.inlining\(\);Shares.divide\(long, long\)$' 4 30
		assert_java_share 'JavaMain;.*;JavaCalls::call_helper[^;]*;Shares.main.*;Shares.compress\(\);.*;Java_java_util_zip_Deflater_deflateBytesBytes;deflate' \
			1 15 --frames all
	done
}

@test "a method has its file and language, and annotate gives its lines, with perf events refused" {
	record_shares "$(javas system)" 1.5 deny_perf
	assert_report '.functions[] | select(.name == "Shares.divide(long, long)") |
		.language == "java" and .file == "Shares.java"' --names-only
	assert_report 'any(.functions[]; .file == "java/util/zip/Deflater.java")' --names-only
	cp "$ROOT/tests/workloads/java/Shares.java" .
	psym annotate 'Shares.divide(long, long)' | grep -E ' (9[0-9]|100)\.[0-9].*// DIVIDE$'
	psym annotate 'Shares.interpreted()' | grep -E ' [2-8][0-9]\.[0-9].*// ADD$'
}

@test "at 10,000 Hz, classes that are loaded and unloaded harm nothing and get no wrong name" {
	for java in "${JAVAS[@]}"; do
		assert_survives_unloading "$java" 1
	done
}

@test "at 10,000 Hz, no way of calling a method skips or doubles a frame" {
	for java in "${JAVAS[@]}"; do
		assert_calls_are_in_order "$java" 1.5
	done
	assert_calls_are_in_order "${JAVAS[-1]}" 1.5 virtual
}

@test "javac makes the same class at 10,000 Hz, and 98% of its stacks are complete" {
	assert_javac_is_whole "$(javas system)" 0
}

@test "wall time names the methods of blocked threads, after SIGKILL, in top and in a pack" {
	for java in "${JAVAS[@]}"; do
		run -137 record_java PSAMP_EVENT=wall "$java" Waits
		for wait in sleep park lock accept; do
			assert_java_share "^[^[].*java.lang.Thread.run\(\);.*;Waits.$wait\(\);.*\[waiting\]" \
				30 100 --thread "$wait"
		done
	done
	assert_contains "$(psym top --limit 0 --last 1h)" 'Waits.parkFor(long)'
	psym pack -o killed.pack
	rm -r psamp.data
	assert_java_share 'Waits.park\(\);Waits.parkFor\(long\);' 30 100 --thread park killed.pack
}

@test "allocations outside the heap are charged to the method that made them" {
	run -137 record_java PSAMP_EVENT=alloc "${JAVAS[-1]}" Waits
	assert_near "$(report_field '.functions[] |
		select(.name == "Waits.größe計𝑥(int[][], java.lang.String)").total_bytes' --names-only)" \
		$((64 << 20)) 10
}

@test "each segment of a rotating log names its methods" {
	record_java PSAMP_ROTATE=on PSAMP_MAX_SIZE=32K PSAMP_FREQ=10000 "${JAVAS[-1]}" Shares 1
	assert_report 'any(.notices[]; .code == "rotated") and all(.processes[]; .damage == null) and
		any(.functions[]; .name | startswith("Shares.main"))' --names-only
}

@test "an older JVM runs unharmed, and the report names it" {
	java=$(javas 8)
	[[ $java ]] || skip "conda-forge's openjdk 8 is not installed"
	echo 'class Empty {}' >Empty.java
	record_java PSAMP_FREQ=10000 "${java}c" Empty.java
	[ -s Empty.class ]
	assert_contains "$(psym report)" "HotSpot 8 or older is a version that the recorder does not know"
}
