// Workers, garbage, stack overflows, WebAssembly traps, signals and child processes.
const { execFileSync } = require('child_process');
const { once } = require('events');
const { Worker, isMainThread, parentPort, workerData } = require('worker_threads');

// (module (memory 1) (func (export "f") (result i32) (i32.load (i32.const -1)))): V8 turns the
// fault into an exception in its SIGSEGV handler.
const outOfBounds = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(
	'0061736d010000000105016000017f03020100050301000107050101660000' +
	'0a09010700417f2802000b', 'hex'))).exports.f;
const overflow = () => overflow() + 1;

function work(seed) {
	let sum = 0;
	for (let round = 0; round < 30; round++) {
		const items = Array.from({ length: 5000 }, (_, i) => ({ key: (i * seed + round) % 977 }));
		sum += JSON.stringify(items.sort((a, b) => a.key - b.key)).length;
		for (const fault of [outOfBounds, overflow]) {
			try {
				fault();
			} catch (error) {
				sum += error.name.length;
			}
		}
	}
	return sum;
}

async function main() {
	const workers = [3, 5, 7].map(seed => once(new Worker(__filename, { workerData: seed }), 'message'));
	const signalled = once(process, 'SIGURG');
	process.kill(process.pid, 'SIGURG');
	console.log(work(11), execFileSync('echo', ['child']).toString());
	console.log(await Promise.all(workers), (await signalled)[0]);
}

if (isMainThread)
	main();
else
	parentPort.postMessage(work(workerData));
