// Two workers answer HTTP on the Unix socket that is named, with some work in JavaScript and in V8.
const cluster = require("cluster");
const http = require("http");

const text = JSON.stringify(Array.from({ length: 2000 }, (_, n) => ({ n, square: `${n * n}` })));

function parse() {
  return JSON.parse(text).length;
}

function mix() {
  let sum = 0;
  for (let i = 0; i < 1e6; i++) sum = (Math.imul(sum, 31) + i) | 0;
  return sum;
}

function ask() {
  http.get({ socketPath: process.argv[2], agent: false }, (answer) => answer.resume().on("end", ask));
}

if (cluster.isPrimary) {
  for (let i = 0; i < 2; i++) cluster.fork().on("listening", ask);
} else {
  http.createServer((_, answer) => answer.end(`${parse()} ${mix()}`)).listen(process.argv[2]);
}
