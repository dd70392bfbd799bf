import assert from "node:assert/strict";
import { idle, look, messageBox, press, say, scenario, turn } from "./studio.js";

/**
 * @param {import("playwright-core").Page} page
 * @param {string} to
 */
const card = (page, to) => page.getByRole("region", { name: "Approval" }).getByText(`"to": "${to}"`);

scenario("the second half of a double click approves nothing", async (page) => {
  await page.goto("/#/run?flow=payments");
  await say(page, "Ann");
  await turn(page, () => press(page, "Approve"));
  await card(page, "Bo").waitFor();
  const approve = page.getByRole("button", { name: "Approve", exact: true, disabled: false });
  await approve.hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.reload();
  await card(page, "Bo").waitFor();
});

scenario("a yes in a tab that is behind approves nothing", async (page) => {
  await page.goto("/#/run?flow=payments");
  await say(page, "Ann");
  const thread = new URLSearchParams(page.url().split("?")[1]).get("thread");
  await page.request.post(`/threads/${thread}/runs/wait`, { data: { assistant_id: "payments", command: { resume: "yes" } } });
  await messageBox(page).fill("yes");
  await press(page, "Send");
  await page.getByText("the thread has moved on").waitFor();
  await card(page, "Bo").waitFor();
  await idle(page);
  assert.equal(await messageBox(page).inputValue(), "yes");
  await look(page, "stale");
});

scenario("a call that may have taken effect says so", async (page) => {
  await page.goto("/#/run?flow=payments");
  await say(page, "nobody");
  await turn(page, () => press(page, "Approve"));
  await turn(page, () => press(page, "Try again"));
  await page.getByRole("alert").getByText("may have taken effect").waitFor();
  await look(page, "uncertain");
});
