// jobs.js FIRST_MS SECOND_MS: two methods of one name spend that much CPU time.
const now = () => process.cpuUsage().user / 1000;
class First { run(end) { let x = 1; while (now() < end) for (let i = 0; i < 2e6; i++) x = (x * 31 + i) | 0; return x; } }
class Second { run(end) { let x = 1; while (now() < end) for (let i = 0; i < 2e6; i++) x = (x * 37 + i) | 0; return x; } }
new First().run(now() + Number(process.argv[2]));
new Second().run(now() + Number(process.argv[3]));
