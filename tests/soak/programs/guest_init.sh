#!/bin/busybox sh
# The first process of a guest in kernels.bats: records each line of /runs, and sends the results
# out by the console.
# shellcheck shell=sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t devtmpfs devtmpfs /dev
chmod 1777 /tmp
cd /tmp || exit
uname -srm >kernel
while read -r name user scenario ms prelude; do
	su "$user" -c "$prelude PSAMP_DIR=/tmp/$name LD_PRELOAD=/lib/libpsamp.so \
		/bin/interruptions $scenario $ms" >"$name.output" 2>&1 </dev/null
done </runs
echo
tar -cz . | uuencode -m - | sed '1d; $d; s/^/recordings: /'
reboot -f
