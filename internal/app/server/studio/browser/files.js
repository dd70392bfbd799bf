import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { look, press, say, scenario, turn } from "./studio.js";

const letter = { name: "<b>信.txt", mimeType: "text/plain", buffer: Buffer.from("Dear Ann") };

scenario("a message is sent with files, which can be seen and saved", async (page) => {
  await page.goto("/#/run?flow=chat");
  const picture = { name: "page.png", mimeType: "image/png", buffer: await page.screenshot() };
  await page.getByLabel("Files to attach").setInputFiles([picture, letter, { ...letter, name: "wrong.txt" }]);
  await press(page, "wrong.txt");
  await look(page, "attach");
  await say(page, "Look");
  await page.locator(".message.ai").getByText(/image\/png \d+ bytes/).waitFor();
  await page.reload();
  await page.waitForFunction(() => document.querySelector(/** @type {"img"} */ (".message img"))?.naturalWidth);
  assert.equal(await page.locator(".message .files button").count(), 2);
  await look(page, "files");
  const [saved] = await Promise.all([page.waitForEvent("download"), press(page, letter.name)]);
  assert.equal(await readFile(await saved.path(), "utf8"), "Dear Ann");
});

scenario("a form takes a file", async (page) => {
  await page.goto("/#/run?flow=letter");
  await page.locator("[name=letter]").setInputFiles(letter);
  await look(page, "file-form");
  await turn(page, () => press(page, "Run"));
  await page.locator(".result").getByText("Dear Ann").waitFor();
  await page.locator(".given").getByRole("button", { name: letter.name }).waitFor();
  await page.locator(".result").getByRole("button", { name: letter.name }).waitFor();
});
