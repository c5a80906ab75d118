// Opens a file in speedscope's own page, offline, and prints what the page saves again.
//
// usage: node speedscope.cjs FILE
const fs = require("node:fs");
const path = require("node:path");
const { execFileSync } = require("node:child_process");
const { chromium } = require("playwright-core");

async function main(file) {
  const browser = await chromium.launch({
    executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND"],
  });
  try {
    const page = await browser.newPage({ offline: true, viewport: { width: 400, height: 300 } });
    page.setDefaultTimeout(120000);
    const complaint = new Promise((_, reject) =>
      page.on("dialog", (dialog) => reject(new Error(dialog.message()))),
    );
    const home = path.dirname(require.resolve("speedscope/package.json"));
    await page.goto(`file://${home}/dist/release/index.html`);
    await page.locator("#file").setInputFiles(file);
    await Promise.race([page.getByText("Left Heavy").waitFor(), complaint]);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByText("Export").click(),
    ]);
    process.stdout.write(fs.readFileSync(await download.path()));
  } finally {
    await browser.close();
  }
}

main(process.argv[2]);
