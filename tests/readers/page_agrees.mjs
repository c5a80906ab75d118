// usage: node page_agrees.mjs chromium|firefox RECORDING EVENT...
//
// Drags seeded random ranges and chooses random processes, threads and frames for each event of one page.
// Fails unless the total, every function and both lists then show what `psym report` gives.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { dragTimeline, launch, newPage } from "./browser.mjs";

const ROUNDS = Number(process.env.ROUNDS ?? 8);
const [browserName, recording, ...events] = process.argv.slice(2);

let seed = Number(process.env.SEED ?? 1);
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const psym = (...words) =>
	execFileSync("psym", [...words, recording], { encoding: "utf8", stdio: "pipe" });

// Runs in the page.
function look() {
	const pane = document.getElementById("functions");
	for (let height = 0; height < pane.scrollHeight; pane.dispatchEvent(new Event("scroll")))
		pane.scrollTop = height = pane.scrollHeight;
	const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
	const titles = texts("th");
	return {
		total: /: (.*?)( of | ·)/.exec(texts("#summary")[0])[1],
		peak: /at most (.*) at/.exec(texts("#peak")[0])?.[1],
		range: texts("#range")[0],
		process: texts("#process option:checked")[0],
		thread: texts("#thread option:checked")[0],
		frames: document.querySelector("#frames:not([hidden])")?.value ?? "default",
		processes: texts("#process option").slice(1),
		threads: texts("#thread option").slice(1),
		rows: [...document.querySelectorAll("tbody tr")].map(({ cells }) => ({
			name: cells[titles.indexOf("Function")].title,
			charged: cells[0].textContent,
			total: cells[titles.indexOf("Total")].textContent,
		})),
	};
}

// A thread that has one name on the page may have had another before an exec.
const hasOneName = (threads, tid) => threads.filter((entry) => entry.includes(` ${tid} · `)).length === 1;

function flagsFor({ range, process, thread, threads, frames }) {
	const [from, to] = range.split(" to ");
	const [, pid] = / (\d+) · /.exec(process) ?? [];
	const [, name, tid] = /^(.*) (\d+) · /.exec(thread) ?? [];
	return [
		...(range ? ["--from", from, "--to", to] : []),
		...(frames === "default" ? [] : ["--frames", frames]),
		...(pid ? ["--pid", pid] : []),
		...(tid ? ["--tid", tid] : []),
		...(tid && !hasOneName(threads, tid) ? ["--thread", name] : []),
	];
}

function parse(text) {
	const [, whole, decimals = "", prefix] = /^([\d,]+)(?:\.(\d+))? ?([kMG]?)/.exec(text);
	const unit = 1000 ** (prefix ? "kMG".indexOf(prefix) + 1 : 0);
	const shown = Number(`${whole.replaceAll(",", "")}.${decimals}`) * unit;
	return { shown, margin: 0.501 * unit * 10 ** -decimals.length };
}

// The figure on the page must be the report's, rounded to the digits that it shows.
function assertShows(text, expected, what) {
	const { shown, margin } = parse(text);
	assert(Math.abs(shown - expected) <= margin, `${what}: the page has ${text}, not ${expected}`);
}

// The page tells some namesakes apart by their place. They are paired by the order of their figures.
function compareRows(rows, functions, unit, what) {
	const plain = ({ name }) => name.replace(/@.*/, "");
	assert.deepEqual(rows.map(plain).sort(), functions.map(plain).sort(), what);
	const columns = { total: ["total"], charged: ["self", "system", "waiting"] };
	for (const name of new Set(rows.map(plain))) {
		const named = (list) => list.filter((each) => plain(each) === name);
		for (const [column, parts] of Object.entries(columns)) {
			// The JSON does not add the causes below [unattributed] to it.
			if (column === "charged" && name.startsWith("[")) continue;
			const figures = named(functions)
				.map((fn) => parts.reduce((all, part) => all + (fn[`${part}_${unit}`] ?? 0), 0))
				.sort((a, b) => a - b);
			named(rows)
				.map((row) => row[column])
				.sort((a, b) => parse(a).shown - parse(b).shown)
				.forEach((text, i) => assertShows(text, figures[i], `${what}: ${name}`));
		}
	}
}

function compare(event, seen) {
	const flags = ["-e", event, ...flagsFor(seen)];
	const report = JSON.parse(psym("report", "--json", ...flags));
	const { unit } = report;
	const what = flags.join(" ");
	assertShows(seen.total, report[unit], what);
	if (event.startsWith("alloc")) assertShows(seen.peak, report.peak_bytes, `${what}: peak`);
	const expected = report.functions.filter((fn) => fn[`total_${unit}`]);
	compareRows(seen.rows, expected, unit, what);
	const sum = (list, test) => list.filter(test).reduce((all, each) => all + each[unit], 0);
	if (flags.includes("--tid")) return report[unit];
	for (const entry of seen.threads) {
		const [, name, tid, shown] = /^(.*) (\d+) · (.*)/.exec(entry);
		const weight = sum(report.threads, (each) => each.tid === Number(tid) && (each.name === name || hasOneName(seen.threads, tid)));
		assertShows(shown, weight, `${what}: thread ${tid}`);
	}
	if (flags.includes("--pid")) return report[unit];
	for (const entry of seen.processes) {
		const [, pid, shown] = / (\d+) · (.*)/.exec(entry);
		const weight = sum(report.processes, (image) => image.pid === Number(pid));
		assertShows(shown, weight, `${what}: process ${pid}`);
	}
	return report[unit];
}

async function chooseAtRandom(page, id, chance) {
	const count = await page.locator(`#${id} option`).count();
	const index = random() < chance ? Math.ceil(random() * (count - 1)) : 0;
	await page.selectOption(`#${id}`, { index });
}

const browser = await launch(browserName);
try {
	const page = await newPage(browser);
	psym("export", "-o", "agrees.html");
	for (const event of events) {
		await page.goto(`${pathToFileURL("agrees.html").href}#idle=true`);
		await page.selectOption("#event", event);
		// A search for everything lists the kernel's frames too, as the report's JSON does.
		await page.fill("#search", "/./");
		// First the whole run and each of its ends, which have rules of their own.
		const ranges = [[0.001, 1.005], [0.001, 0.5], [0.5, 1.005]];
		let withWeight = 0;
		for (let round = 0; round < ROUNDS; round++) {
			await dragTimeline(page, ...(ranges[round] ?? [random(), random()]));
			if (round > 1) {
				await chooseAtRandom(page, "process", 0.3);
				await chooseAtRandom(page, "thread", 0.5);
			}
			if (await page.isVisible("#frames"))
				await page.selectOption("#frames", { index: round % 4 });
			withWeight += compare(event, await page.evaluate(look)) > 0;
		}
		assert(withWeight >= 2, `nearly all ranges of ${event} were empty`);
	}
} finally {
	await browser.close();
}
