// usage: node app.js [WORKERS]. Each process spends most of its CPU time in a function of its own.
const cluster = require('node:cluster');

function fibonacci(n) {
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function serialize(count) {
	return JSON.stringify(Array.from({length: count}, (_, id) => ({id}))).length;
}

const name = `work${cluster.isWorker ? cluster.worker.id : 0}`;
const work = new Function('fibonacci', 'serialize', `return function ${name}() {
	while (process.cpuUsage().user < 800000)
		fibonacci(27) + serialize(5000);
}`)(fibonacci, serialize);

if (cluster.isPrimary && process.argv[2]) {
	for (let i = 0; i < Number(process.argv[2]); i++)
		cluster.fork();
} else {
	work();
	cluster.worker?.disconnect();
}
