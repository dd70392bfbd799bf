import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { after } from "node:test";
import { look, messageBox, press, said, say, scenario, setting, shows, status, turn } from "./studio.js";

/** @param {import("playwright-core").Page} page */
async function startSlowly(page) {
  await messageBox(page).fill("slowly");
  await messageBox(page).press("Enter");
  await page.locator("[data-live=running]").waitFor();
}

scenario("a stopped run says so, has no result, and can be tried again", async (page) => {
  await page.goto("/#/run?flow=summary");
  await page.getByLabel("User").fill("stopper");
  await startSlowly(page);
  await turn(page, () => press(page, "Stop"));
  await page.reload();
  await status(page, "stopped");
  await said(page, "slowly");
  assert.equal(await page.locator(".result").count(), 0);
  await look(page, "stopped");
  await page.goto("/#/threads?status=cancelled");
  await page.getByLabel("Find a user").fill("STOPP");
  await shows(page.locator(".threads :is(.title, .badge)"), ["slowly", "stopped"]);
  await page.locator(".threads a").click();
  await press(page, "Try again");
  await status(page, "running");
  await fetch(`${setting("MODEL")}/go-on`);
  await page.locator(".result").getByText("First half, second half").waitFor();
  await status(page, "done");
  await page.locator("li.aside", { hasText: "Stopped" }).click();
  await press(page, "Switch to this branch");
  await status(page, "stopped");
});

// A relay to the server, which can vanish as a server that is killed does.
const relay = { up: true, sockets: /** @type {import("node:net").Socket[]} */ ([]) };
const listener = createServer((client) => {
  if (!relay.up) return void client.destroy();
  const server = connect(Number(new URL(setting("URL")).port), "127.0.0.1");
  for (const socket of [client, server]) relay.sockets.push(socket.on("error", () => {}));
  client.pipe(server).pipe(client);
}).listen(0, "127.0.0.1").unref();
await once(listener, "listening");
const cut = () => relay.sockets.forEach((socket) => socket.destroy());
after(cut);

scenario("a run whose server has gone is not called done", async (page) => {
  await page.goto("/#/run?flow=weather");
  await say(page, "one");
  await startSlowly(page);
  await said(page, "one", "You said: one", "slowly", "First half");
  relay.up = false;
  cut();
  await status(page, "unknown");
  await look(page, "server-gone");
  relay.up = true;
  await status(page, "running");
  await fetch(`${setting("MODEL")}/go-on`);
  await status(page, "done");
  await said(page, "one", "You said: one", "slowly", "First half, second half");
}, `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (listener.address()).port}`);

scenario("a run whose process ended can be continued", async (page) => {
  await page.goto("/#/run?thread=cut-short");
  await status(page, "cut short");
  await look(page, "cut-short");
  await turn(page, () => press(page, "Continue"));
  await said(page, "Ann", "Hello, Ann");
});
