// Starts a browser, and opens pages in it that report their own faults. CHROMIUM and FIREFOX name
// the programs if they are not `chromium` and `firefox-esr` or `firefox` on PATH.
import { execFileSync } from "node:child_process";
import { chromium, firefox } from "playwright-core";

const onPath = (...names) =>
	execFileSync("sh", ["-c", names.map((name) => `command -v ${name}`).join("||")], {
		encoding: "utf8",
	}).trim();

export const chromiumOptions = () => ({
	executablePath: process.env.CHROMIUM ?? onPath("chromium"),
	args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
});

export function launch(name) {
	if (name === "chromium") return chromium.launch(chromiumOptions());
	// This channel drives an ordinary Firefox, by WebDriver BiDi.
	return firefox.launch({
		channel: "moz-firefox",
		executablePath: process.env.FIREFOX ?? onPath("firefox-esr", "firefox"),
	});
}

// The process then fails if the page throws, opens a dialog or asks for anything but itself.
export async function newPage(browser) {
	const page = await browser.newPage({ viewport: { width: 1280, height: 760 }, locale: "en-GB" });
	const fault = (text) => {
		console.error(text);
		process.exitCode = 1;
	};
	page.setDefaultTimeout(120000);
	page.on("pageerror", (error) => fault(error.stack));
	page.on("console", (message) => message.type() === "error" && fault(message.text()));
	page.on("dialog", (dialog) => dialog.dismiss(fault(`dialog: ${dialog.message()}`)));
	page.on("request", (request) => {
		if (!/^(data:|file:.*\.html(#|$))/.test(request.url())) fault(request.url());
	});
	return page;
}

// The point at a fraction of a canvas's width, in the middle of a row of boxes.
export async function pointIn(page, selector, fraction, row) {
	const ROW = 19;
	const { x, y, width } = await page.locator(selector).boundingBox();
	return [x + fraction * width, y + (Number(row) + 0.5) * ROW];
}

export async function dragTimeline(page, from, to) {
	await page.mouse.move(...(await pointIn(page, "#timeline", from, 1)));
	await page.mouse.down();
	await page.mouse.move(...(await pointIn(page, "#timeline", to, 1)), { steps: 2 });
	await page.mouse.up();
}
