// As server.c. The perf map does not tell of inlined functions, so the steps must stay calls.
require("v8").setFlagsFromString("--no-turbo-inlining");

let x = 1;

function spin(rounds) {
	let y = x;
	while (rounds--) y = (Math.imul(y, y) + 1) | 0;
	x = y & 0xffff;
}

function half(size) {
	spin(5 * size);
}

function three_tenths(size) {
	spin(3 * size);
}

function fifth(size) {
	spin(2 * size);
}

function serve() {
	const size = 400000 + Math.floor(800000 * Math.random());
	half(size);
	three_tenths(size);
	fifth(size);
	const { user, system } = process.cpuUsage();
	if (user + system < 1e6 * process.env.CPU_SECONDS) setTimeout(serve, 5);
}

serve();
