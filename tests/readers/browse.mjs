// usage: node browse.mjs PAGE [STEP[=ARGUMENT]]...
//
// Opens a flame graph in Chromium, acts as a user would, and prints a JSON array with what the page
// showed after loading and after each step. CHROMIUM_SERVER may hold the address that
// serve_chromium.mjs printed.
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { dragTimeline, launch, newPage, pointIn } from "./browser.mjs";

const [path, ...steps] = process.argv.slice(2);
const url = pathToFileURL(path).href;

const server = process.env.CHROMIUM_SERVER;
const browser = await (server ? chromium.connect(server) : launch("chromium"));
const page = await newPage(browser);
await page.context().grantPermissions(["clipboard-write"]);

const inGraph = (at) => pointIn(page, "#boxes", ...at.split(","));

const actions = {
	key: (key) => page.keyboard.press(key),
	type: (text) => page.keyboard.type(text),
	search: (text) => page.fill("#search", text),
	click: (selector) => page.locator(selector).first().click(),
	focus: (selector) => page.locator(selector).first().focus(),
	hover: async (at) => page.mouse.move(...(await inGraph(at))),
	zoom: async (at) => page.mouse.click(...(await inGraph(at))),
	double: async (at) => page.mouse.dblclick(...(await inGraph(at))),
	drag: (fractions) => dragTimeline(page, ...fractions.split(",")),
	async choose(choice) {
		const [id, text] = choice.split(",");
		const option = page.locator(`#${id} option`, { hasText: text }).first();
		await page.focus(`#${id}`);
		await page.selectOption(`#${id}`, await option.getAttribute("value"));
	},
	// As a mouse does it.
	async pick(choice) {
		await page.dispatchEvent(`#${choice.split(",")[0]}`, "pointerdown");
		await actions.choose(choice);
	},
	rightclick: (selector) => page.locator(selector).click({ button: "right" }),
	scheme: (colorScheme) => page.emulateMedia({ colorScheme }),
	size(size) {
		const [width, height] = size.split("x").map(Number);
		return page.setViewportSize({ width, height });
	},
	back: () => page.goBack(),
	reload: () => page.reload(),
	address: (hash) => page.goto(`${url}#${hash}`),
	// Opens another file with the same choices in its address.
	other: (file) => page.goto(pathToFileURL(file).href + new URL(page.url()).hash),
	paste: () => page.focus("#search").then(() => page.keyboard.press("Control+v")),
	screenshot: (file) => page.screenshot({ path: file }),
};

// Runs in the page.
async function look() {
	await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
	const all = (selector) => [...document.querySelectorAll(selector)];
	const text = (selector) =>
		all(selector).find((found) => found.checkVisibility())?.textContent ?? null;
	const box = (selector) => all(selector)[0]?.getBoundingClientRect();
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
			"title summary sides filters matched range focus zoom misfit peak-text idle"
				.split(" ")
				.map((id) => [id, text(`#${id}`)]),
		),
		name: text("#tooltip h2"),
		tooltip:
			document
				.querySelector("#tooltip:not([hidden])")
				?.innerText.replaceAll("\n", " ") ?? null,
		tooltipY: box("#tooltip").top,
		search: document.getElementById("search").value,
		address: location.hash,
		scrolled: document.getElementById("graph").scrollTop,
		// The id of what has the keyboard's focus, or the function of its row.
		focused: document.activeElement.id || (document.activeElement.querySelector(":scope > .name")?.title ?? null),
		events: all("#event:not([hidden]) option").map((option) => option.value),
		inverted: document.getElementById("inverted").ariaPressed === "true",
		focusMark: getComputedStyle(document.activeElement).outlineStyle !== "none",
		belowHeading: box(":focus")?.top >= box("th").bottom,
		cutOff: all("header *, nav *, #summary, #legend, #legend *")
			.filter((e) => e.scrollWidth > e.clientWidth + 1 || e.getBoundingClientRect().right > innerWidth)
			.filter((e) => e.checkVisibility() && !e.matches("h1"))
			.map((e) => e.textContent),
		processes: all("#process option").map((option) => option.textContent),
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
