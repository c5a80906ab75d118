// usage: node browse.mjs PAGE [STEP[=ARGUMENT]]...
//
// Opens a flame graph in Chromium, acts as a user would, and prints a JSON array with what the page
// showed after loading and after each step. Fails if the page throws, opens a dialog or asks for
// any other file. CHROMIUM names the browser if it is not `chromium` on PATH.
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const ROW = 19;
const [path, ...steps] = process.argv.slice(2);
const url = pathToFileURL(path).href;

const browser = await chromium.launch({
	executablePath:
		process.env.CHROMIUM ??
		execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
	args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
});
const page = await browser.newPage({ viewport: { width: 1280, height: 760 }, locale: "en-GB" });
page.setDefaultTimeout(120000);

const faults = [];
page.on("pageerror", (error) => faults.push(error.stack));
page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
page.on("dialog", (dialog) => dialog.dismiss(faults.push(`dialog: ${dialog.message()}`)));
page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));

// The point at a fraction of the canvas's width, in the middle of a row of boxes.
async function pointIn(selector, fraction, row) {
	const { x, y, width } = await page.locator(selector).boundingBox();
	return [x + fraction * width, y + (Number(row) + 0.5) * ROW];
}

const actions = {
	key: (key) => page.keyboard.press(key),
	type: (text) => page.keyboard.type(text),
	search: (text) => page.fill("#search", text),
	click: (selector) => page.locator(selector).first().click(),
	hover: async (at) => page.mouse.move(...(await pointIn("#boxes", ...at.split(",")))),
	zoom: async (at) => page.mouse.click(...(await pointIn("#boxes", ...at.split(",")))),
	async drag(fractions) {
		const [from, to] = fractions.split(",");
		await page.mouse.move(...(await pointIn("#timeline", from, 1)));
		await page.mouse.down();
		await page.mouse.move(...(await pointIn("#timeline", to, 1)), { steps: 3 });
		await page.mouse.up();
	},
	async choose(choice) {
		const [id, text] = choice.split(",");
		const option = page.locator(`#${id} option`, { hasText: text }).first();
		await page.selectOption(`#${id}`, await option.getAttribute("value"));
	},
	scheme: (colorScheme) => page.emulateMedia({ colorScheme }),
	size(size) {
		const [width, height] = size.split("x").map(Number);
		return page.setViewportSize({ width, height });
	},
	back: () => page.goBack(),
	reload: () => page.reload(),
	address: (hash) => page.goto(`${url}#${hash}`),
	screenshot: (file) => page.screenshot({ path: file }),
};

// Runs in the page.
async function look() {
	await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
	const all = (selector) => [...document.querySelectorAll(selector)];
	const text = (selector) =>
		all(selector).find((found) => found.checkVisibility())?.textContent ?? null;
	const canvas = document.getElementById("boxes");
	const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, 100);
	const pixels = { warm: 0, cold: 0 };
	for (let i = 0; i < data.length; i += 4) {
		// The colour of a nearly transparent pixel is mostly rounding.
		if (data[i + 3] < 128) continue;
		pixels.warm += data[i] > data[i + 2] + 40;
		pixels.cold += data[i + 2] > data[i] + 40;
	}
	const titles = all("th").map((header) => header.textContent);
	return {
		...Object.fromEntries(
			["title", "summary", "matched", "range", "focus", "zoom"].map((id) => [
				id,
				text(`#${id}`),
			]),
		),
		name: text("#tooltip h2"),
		tooltip:
			document
				.querySelector("#tooltip:not([hidden])")
				?.innerText.replaceAll("\n", " ") ?? null,
		threads: all("#thread option").map((option) => option.textContent),
		rows: all("tbody tr").map((row) =>
			Object.fromEntries(
				titles.map((title, i) => [title, row.cells[i].textContent]),
			),
		),
		background: getComputedStyle(document.body).backgroundColor,
		...pixels,
		elements: all("script, img, a, iframe").length,
	};
}

const views = [];
try {
	actions.open = () => page.goto(url);
	for (const step of ["open", ...steps]) {
		const [, name, argument] = /^(\w+)=?(.*)$/s.exec(step);
		const start = performance.now();
		await actions[name](argument);
		const ms = Math.round(performance.now() - start);
		views.push({ step, ms, ...(await page.evaluate(look)) });
	}
} finally {
	await browser.close();
}
console.log(JSON.stringify(views));
for (const fault of faults) console.error(fault);
process.exitCode = faults.length ? 1 : 0;
