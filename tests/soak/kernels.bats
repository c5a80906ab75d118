#!/usr/bin/env bats
# The recorder on Debian 11's Linux 5.10, under qemu-system. On x86-64 that is the first version
# whose CPU timers interrupt no system call; on AArch64 they still do.
#
# Long soak needs: qemu-system-x86 qemu-system-arm cpio aarch64 other-debian
# Long soak needs: debian:bullseye-amd64/linux-image-cloud-amd64 debian:bullseye-amd64/busybox-static
# Long soak needs: debian:bullseye-arm64/linux-image-cloud-arm64 debian:bullseye-arm64/busybox-static

load soak
load ../support/scenario

setup() {
	! is_short || does_not_apply "only the long soak boots other kernels"
	needs_x86
	common_setup
	mkdir -p guest/{bin,dev,etc,proc,tmp,lib,lib64}
}

use_debian() {
	DEBIAN=$ROOT/.cache/debian/bullseye-$1
	[[ -f $DEBIAN/installed ]] || skip "needs tools/dev/setup long-soak"
	cp "$DEBIAN/bin/busybox" guest/bin
}

use_x86_64() {
	use_debian amd64
	QEMU=(qemu-system-x86_64 -cpu qemu64) CONSOLE=ttyS0
	cp "$LIBPSAMP" /lib/x86_64-linux-gnu/{libc,libgcc_s,libunwind-x86_64}.so.[0-9] guest/lib
	cp /lib64/ld-linux-x86-64.so.2 guest/lib64
	cp "$WORKLOADS/interruptions" guest/bin
}

use_aarch64() {
	use_debian arm64
	QEMU=(qemu-system-aarch64 -machine virt -cpu cortex-a53) CONSOLE=ttyAMA0
	project_make AARCH64_ROOT=.cache/arm64 aarch64
	cp "$BUILD"/aarch64/*.so* /usr/aarch64-linux-gnu/lib/{ld-linux-aarch64,libc,libgcc_s}.so.[0-9] guest/lib
	aarch64-linux-gnu-gcc -D_GNU_SOURCE -O2 -fomit-frame-pointer -pthread \
		"$ROOT/tests/workloads/interruptions.c" -o guest/bin/interruptions
}

# boot RUN...: each RUN is "NAME USER SCENARIO MS [SHELL PREFIX]", and is recorded into ./NAME. All but
# "unsafe" must say only "ok". Debian's kernels give perf events to root alone.
boot() {
	local run
	printf '%s\n' "$@" >guest/runs
	printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/:/bin/sh >guest/etc/passwd
	install "$PROGRAMS/guest_init.sh" guest/init
	chmod -R a+rX guest
	(cd guest && find . | cpio --quiet -o -H newc) >initramfs
	# The guest's clocks count its instructions, so the load of this machine does not show in them.
	timeout 900 "${QEMU[@]}" -accel tcg -icount shift=2,sleep=off -m 512 -nic none -display none \
		-no-reboot -serial file:console -kernel "$DEBIAN"/boot/vmlinuz-* -initrd initramfs \
		-append "console=$CONSOLE loglevel=1 panic=-1 cryptomgr.notests" 3>&-
	tr -d '\r' <console | sed -n 's/^recordings: //p' | base64 -d | tar -xz ||
		fail "the guest said: $(tail -n 30 console)"
	assert_contains "$(<kernel)" "Linux 5.10."
	for run; do
		[[ $run == unsafe* ]] || assert_equal "$(<"${run%% *}.output")" ok || fail "in $run"
	done
	tally "$(<kernel)"
}

# assert_bursts NAME ENGINE: the recording has whole stacks with the right shares.
assert_bursts() {
	rm -rf psamp.data
	mv "$1" psamp.data
	assert_report ".processes[0].engine == \"$2\" and .complete_stacks > 0.97"
	local whole parts='^_start;.*;bursts;(half|three_tenths|fifth)'
	assert_share "$parts" 70 100
	whole=$(stack_share "$parts")
	assert_split "$whole" 10
	tally "$2: $(report_field .samples) samples, $whole% of the time in the bursts' stacks"
}

BOTH_ENGINES=("perf root bursts 3000" "timer nobody bursts 3000"
	"perf_waits root brief_waits 1500" "timer_waits nobody brief_waits 3000"
	"transfers nobody transfers 1000")

@test "Linux 5.10 on x86-64: both engines are harmless and right, and system time has stacks" {
	use_x86_64
	boot "${BOTH_ENGINES[@]}"
	assert_bursts perf perf
	assert_bursts timer timer
	assert_share 'brief_waits;.*\[syscall ' 2 100 timer_waits
}

@test "Linux 5.10 on AArch64: both engines are harmless and right, and an unsafe timer stays off" {
	use_aarch64
	# This kernel cannot have tickless CPUs, so a file stands in for its list of them.
	mkdir -p guest/sys/devices/system
	mkdir -m 777 guest/sys/devices/system/cpu
	boot "${BOTH_ENGINES[@]}" "tickless nobody brief_waits 1000 echo 1 >/sys/devices/system/cpu/nohz_full;" \
		"unsafe nobody brief_waits 3000 PSAMP_ENGINE=timer"
	assert_bursts perf perf
	assert_bursts timer timer
	for recording in perf_waits timer_waits; do
		assert_share ';main;brief_waits$' 10 100 $recording
		assert_share 'system time without a stack' 10 98 $recording
		assert_share 'syscall ' 0 0 $recording
	done
	assert_report '.samples == 0 and .seconds >= 1 and .seconds < 1.3' tickless
	assert_share 'timer off' 70 100 tickless
	assert_equal "$(psym report tickless | grep -c PSAMP_ENGINE=timer)" 1
	# So the other runs would have noticed a timer that interrupts.
	assert_contains "$(<unsafe.output)" "(errno 4)"
	assert_contains "$(psym report unsafe)" "may have interrupted"
}
