// A browser on the studio, and what a user does in it.
/** @import { Locator, Page } from "playwright-core" */
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const patience = 30_000; // for a slow, loaded machine
const wide = { width: 1280, height: 800 };

const browser = await chromium.launch({
  executablePath: process.env.GRAPHRUN_TEST_CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(() => browser.close());

/** @param {string} name */
export const setting = (name) => process.env[`STUDIO_${name}`] ?? assert.fail("run these tests with go test");

/**
 * A test in a fresh profile. It also fails on a script's error, a breach of the
 * content policy, or a request to any other server.
 * @param {string} name
 * @param {(page: Page) => Promise<void>} body
 * @param {string} [baseURL]
 */
export function scenario(name, body, baseURL = setting("URL")) {
  test(name, async () => {
    const page = await browser.newPage({ baseURL, viewport: wide, reducedMotion: "reduce" });
    page.setDefaultTimeout(patience);
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
    page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
    page.on("request", (request) => request.url().replace(/^blob:/, "").startsWith(`${baseURL}/`) || faults.push(`requested ${request.url()}`));
    try {
      await body(page);
    } catch (error) {
      faults.push(error instanceof Error ? String(error.stack) : String(error), `The page says:\n${await page.locator("body").innerText()}`);
    }
    await page.close();
    assert.ok(faults.length === 0, faults.join("\n"));
  });
}

/**
 * @param {Page | Locator} within
 * @param {string} name
 */
export const press = (within, name) => within.getByRole("button", { name, exact: true }).click();

/** @param {Page} page */
export const messageBox = (page) => page.locator(".composer").getByLabel("Message", { exact: true });

/** @param {Page} page */
export const idle = (page) => page.locator(".log[aria-busy=false]").waitFor();

/**
 * Does something that starts a run, and waits until the page shows its end.
 * @param {Page} page
 * @param {() => Promise<unknown>} start
 */
export async function turn(page, start) {
  await Promise.all([page.waitForResponse(/\/state$/), start()]);
  await idle(page);
}

/**
 * @param {Page} page
 * @param {string} text
 */
export async function say(page, text) {
  await messageBox(page).fill(text);
  await turn(page, () => messageBox(page).press("Enter"));
}

/**
 * Waits until the elements have these texts.
 * @param {Locator} elements
 * @param {string[]} wanted
 */
export async function shows(elements, wanted) {
  const read = async () => (await elements.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());
  for (const deadline = Date.now() + patience; Date.now() < deadline; await elements.page().waitForTimeout(25)) {
    if (JSON.stringify(await read()) === JSON.stringify(wanted)) return;
  }
  assert.deepEqual(await read(), wanted);
}

/**
 * @param {Page} page
 * @param {string[]} wanted
 */
export const said = (page, ...wanted) => shows(page.locator(".message .body"), wanted);

/**
 * @param {Page} page
 * @param {string} wanted
 */
export const status = (page, wanted) => shows(page.locator(".toolbar .badge"), [wanted]);

/** @param {Page} page */
export const threadOf = (page) => new URLSearchParams(page.url().split("?")[1]).get("thread");

/**
 * Names the parts of the page that would have to be scrolled sideways.
 * @param {Page} page
 */
const overflowing = (page) =>
  page.locator("html, .toolbar, .pane, .scroll:not(aside *), .fields, .cards, .question").evaluateAll((parts) =>
    parts.filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.className || part.tagName));

/**
 * Checks that a view fits a laptop and a phone. With GRAPHRUN_TEST_SCREENSHOTS, a folder, it
 * also saves the view in light, dark and narrow.
 * @param {Page} page
 * @param {string} name
 */
export async function look(page, name) {
  const folder = process.env.GRAPHRUN_TEST_SCREENSHOTS;
  const save = async (/** @type {string} */ form) => folder && page.screenshot({ path: join(folder, `${name}-${form}.png`) });
  await save("light");
  assert.deepEqual(await overflowing(page), [], `${name} is too wide`);
  await page.emulateMedia({ colorScheme: "dark" });
  await save("dark");
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize({ width: 375, height: 720 });
  await page.locator("[data-columns='3']").waitFor({ state: "detached" });
  await save("narrow");
  assert.deepEqual(await overflowing(page), [], `${name} is wider than a phone`);
  await page.setViewportSize(wide);
  await page.locator("[data-columns='1']").waitFor({ state: "detached" });
}
