// Keeps one Chromium for many runs of browse.mjs: prints its address, and runs until SIGTERM.
import { chromium } from "playwright-core";
import { chromiumOptions } from "./browser.mjs";

const server = await chromium.launchServer({ ...chromiumOptions(), host: "127.0.0.1" });
console.log(server.wsEndpoint());
