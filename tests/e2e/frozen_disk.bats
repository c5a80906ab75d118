#!/usr/bin/env bats
# A recording's file system that stalls holds up only the thread that touches it.
#
# Needs: e2fsprogs

load ../support/common
load ../support/scenario

setup() {
	common_setup
	needs_root
	truncate -s 32M image
	mkdir disk
	mkfs.ext4 -q image
	mount -o loop image disk || skip "loop mounts are forbidden here"
}

teardown() {
	fsfreeze --unfreeze disk 2>/dev/null || true
	umount --lazy disk 2>/dev/null || true
	common_teardown
}

@test "other threads run and map memory while the disk is frozen, and lose no sample" {
	for mode in PSAMP_ENGINE=auto PSAMP_ENGINE=timer; do
		rm -rf disk/data ready frozen out
		# Saving names would be a second thread's business with the disk.
		background env "LD_PRELOAD=$LIBPSAMP" PSAMP_DIR=disk/data PSAMP_SAVE_NAMES=off "$mode" \
			"$WORKLOADS/frozen_disk" works_while_frozen >out
		wait_until test -e ready
		fsfreeze --freeze disk
		touch frozen
		wait_until test -s out
		wait "$!"
		assert_report '.lost == 0 and .seconds > 1.3' disk/data
		assert_share ';while_frozen;work' 60 100 disk/data
		assert_report '[.threads[] | select(.seconds > 0.15 and .seconds < 0.5)] | length == 4' disk/data
	done
}
