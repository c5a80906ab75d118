#!/usr/bin/env bats
# The commands of docs/containers.md as they are written, in real containers: without root, under
# podman's default seccomp profile, which refuses perf events as Docker's does, on a busy machine.
#
# Runs alone: it makes the machine busy itself.
# Needs: podman runc catatonit dist java node python3 nginx wrk

load ../support/common
load ../support/image
load ../support/podman
load ../support/scenario

SERVERS=$ROOT/tests/workloads/bursts
CLOCK_MONOTONIC_COARSE=6

setup_file() {
	[[ -d $CONDA/sysroot_linux-64 ]] || skip "tools/dev/setup dist needs micromamba or conda"
	project_make dist
}

# Prints the first block of code in the manual that holds the text.
block_with() {
	TEXT=$1 awk -v 'RS=```[a-z]*\n' 'NR % 2 == 0 && index($0, ENVIRON["TEXT"]) { print; found = 1; exit }
		END { exit !found }' "$ROOT/docs/containers.md"
}

# follow TEXT: runs that block as a user who may start containers, with the image "app".
follow() {
	local commands
	commands=$(block_with "$1")
	[[ -d build ]] || { mkdir build && cp -a "$BUILD/dist" build; }
	printf '#!/bin/sh\nexec podman "$@"\n' | install /dev/stdin "$STORE/docker"
	PATH=$STORE:$PATH bash -e -o pipefail -c "
		$(for name in id mkdir psym; do echo "$name() { ${AS_USER[*]@Q} $name \"\$@\"; }"; done)
		${commands//IMAGE/app}"
}

spin_on_every_cpu() {
	for _ in $(seq "$(nproc)"); do
		background sh -c 'while :; do :; done'
	done
}

# import_server COMMAND...: makes ./image into "app". It works for 5,000 of the kernel's ticks, which
# gives a share a standard error of about 0.7 points.
import_server() {
	local seconds
	seconds=$(/usr/bin/python3 -c "import time; print(5000 * time.clock_getres($CLOCK_MONOTONIC_COARSE))")
	import_image app image "CMD $(jq -cn '$ARGS.positional' --args -- "$@")" "WORKDIR /app" \
		"ENV PATH=/app" "ENV CPU_SECONDS=${SERVER_SECONDS:-$seconds}"
}

add_c_server() {
	gcc -D_GNU_SOURCE -O2 -g "$SERVERS/server.c" -o server
	add_to_image image server
	rm server
}

# assert_keeps PERCENT: so much of the time has a stack, and all of it was recorded as a user.
assert_keeps() {
	assert_equal "$(find psamp.data ! -user 65534)" ""
	assert_report 'all(.processes[]; .engine == "timer") and any(.notices[]; .message | test("seccomp"))'
	assert_report '.complete_stacks >= 0.99 and .lost == 0'
	echo "# $(stack_share '^\[unattributed\]')% of $(report_field .seconds) s has no stack" >&3
	assert_share '^\[unattributed\]' 0 "100 - $1"
}

# assert_bursts PREFIX: the functions' names begin with it.
assert_bursts() {
	local step steps
	assert_keeps 95
	steps=$(stack_share ";$1(half|three_tenths|fifth)")
	echo "# $(for step in half three_tenths fifth; do stack_share ";$1$step"; done | xargs)% in the steps" >&3
	assert_between "$steps" 85 100
	assert_split "$steps" 5 "$1"
}

@test "a C program's random bursts keep 95% of their time, with shares within 5 points" {
	add_c_server
	import_server /app/server
	spin_on_every_cpu
	run -0 follow LD_PRELOAD=
	assert_contains "$output" spin
	assert_bursts ""
}

@test "so do Python's" {
	local library
	library=$(/usr/bin/python3 -c 'import os; print(os.path.dirname(os.__file__))')
	add_to_image image /usr/bin/python3
	tar -c --exclude=test --exclude='config-*' "$library" 2>/dev/null | tar -x -C image
	cp "$SERVERS/server.py" image/app
	import_server /app/python3 server.py
	spin_on_every_cpu
	run -0 follow LD_PRELOAD=
	assert_contains "$output" py::spin
	assert_bursts py::
}

@test "so do Java's" {
	jlink --add-modules java.base --output image/java
	add_libraries image image/java/{bin/java,lib/{server/libjvm,libjava,libjimage,libzip}.so}
	javac -d image/app "$SERVERS/Server.java"
	import_server /java/bin/java Server
	spin_on_every_cpu
	run -0 follow LD_PRELOAD=
	assert_contains "$output" 'Server.spin(int)'
	assert_bursts Server.
}

@test "so do Node's, which psym record starts as PID 1" {
	add_to_image image "$(command -v node)"
	# Debian's build reads parts of itself from there.
	[[ ! -d /usr/share/nodejs ]] || cp -r --parents /usr/share/nodejs image
	cp "$SERVERS/server.js" image/app
	import_server /app/node
	spin_on_every_cpu
	run -0 follow 'record -o /out -- node'
	assert_contains "$output" server.js
	assert_bursts ""
}

@test "nginx under wrk keeps 90% of its time" {
	local nginx
	add_to_image image "$(command -v nginx)"
	sed s/PORT/8080/ "$ROOT/tests/e2e/nginx.conf" >image/app/nginx.conf
	seq 300 >image/app/index.html
	chmod 777 image/app
	import_server /app/nginx -p /app -c nginx.conf -e stderr
	spin_on_every_cpu
	follow LD_PRELOAD= >report 3>&- &
	wait_until psym report
	nginx=$(podman inspect --latest --format '{{.State.Pid}}')
	wait_until test -s "/proc/$nginx/root/app/nginx.pid"
	until (($(report_field '.seconds | floor') >= 8)); do
		nsenter -t "$nginx" -n wrk -t1 -c32 -d2 http://127.0.0.1:8080/ >>load.txt
	done
	podman kill --latest --signal QUIT
	wait "$!"
	assert_lacks "$(<load.txt)" Non-2xx
	assert_keeps 90
	assert_share ';ngx_process_events_and_timers;' 85 100
}

@test "doctor passes in the container, and names the seccomp profile" {
	add_c_server
	install -D /bin/dash image/bin/sh
	import_server /app/server
	run -0 follow 'IMAGE doctor'
	assert_contains "$output" "refused by a seccomp filter"
	assert_contains "$output" "timer engine"
}

@test "each way that doctor names past podman's profile gives perf events, and PERFMON is none" {
	perf_allowed || does_not_apply "perf events are refused on this machine"
	add_c_server
	import_server /app/server
	local doctor=(--rm -v "$BUILD/dist:/psamp:ro" --entrypoint /psamp/psym app doctor)
	run -0 podman run "${doctor[@]}"
	assert_contains "$output" "podman: --security-opt seccomp=PROFILE, or --cap-add SYS_ADMIN"
	assert_lacks "$output" PERFMON
	bash -e -c "$(block_with 'perf.json')"
	for way in --cap-add=SYS_ADMIN --security-opt=seccomp=perf.json; do
		run -0 podman run "$way" "${doctor[@]}" --json
		assert_equal "$(jq -r '.checks[] | select(.name == "perf events").status' <<<"$output")" ok
	done
}

@test "the exported image gives the lines that the recording lacks" {
	add_c_server
	SERVER_SECONDS=0.5 import_server /app/server
	follow LD_PRELOAD=
	rm -r image
	assert_lacks "$(psym export --format callgrind)" server.c
	follow 'docker export'
	assert_contains "$(psym export --format callgrind --symfs root)" server.c
}

@test "the pod's init container brings the recorder, and the service records into its volume" {
	add_c_server
	# An emptyDir has this mode in Kubernetes, and takes the image's in podman.
	chmod 777 image/out
	SERVER_SECONDS=1 import_server /app/server
	add_to_image tools /bin/cp
	import_image busybox tools "ENV PATH=/app"
	podman tag app localhost/app:1
	mkdir -p context/build
	cp -a "$BUILD/dist" context/build
	block_with 'FROM busybox' >context/Dockerfile
	podman build -q --pull=never -t localhost/psamp:1 context
	{
		printf '%s\n' 'apiVersion: v1' 'kind: Pod' 'metadata: {name: shop}'
		block_with initContainers | sed 's|REGISTRY/psamp|localhost/psamp:1|
			s|\( *\)image: IMAGE|\1image: localhost/app:1\n\1securityContext: {runAsUser: 65534}|
			s|^spec:|&\n  restartPolicy: Never|'
	} >pod.yaml
	podman kube play --network none pod.yaml
	assert_equal "$(podman wait shop-app)" 0
	cp -r "$(podman volume mount recording)" pod1
	assert_share ';main;(half|three_tenths|fifth);spin' 80 100 --all-runs --comm server pod1
}
