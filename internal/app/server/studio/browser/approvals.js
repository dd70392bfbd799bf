import assert from "node:assert/strict";
import { idle, look, messageBox, press, said, say, scenario, threadOf, turn } from "./studio.js";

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
  await page.request.post(`/threads/${threadOf(page)}/runs/wait`, { data: { assistant_id: "payments", command: { resume: "yes" } } });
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

scenario("each of two calls is rejected with a reason of its own", async (page) => {
  const reasons = page.getByLabel("Reason for rejecting");
  await page.goto("/#/run?flow=transfers");
  await say(page, "Pay them");
  await reasons.first().fill("too much");
  await reasons.last().fill("unknown payee");
  await look(page, "two-approvals");
  await turn(page, () => reasons.first().press("Enter"));
  assert.equal(await reasons.inputValue(), "unknown payee");
  await turn(page, () => press(page, "Reject"));
  await page.reload();
  await said(page, "Pay them", "Rejected pay: too much", "Rejected pay: unknown payee",
    "tool pay: the call to pay was not approved: too much / tool pay: the call to pay was not approved: unknown payee");
});

scenario("an answer that is neither yes nor no is explained", async (page) => {
  await page.goto("/#/run?flow=payments");
  await say(page, "Ann");
  await say(page, "perhaps");
  await page.getByRole("region", { name: "Approval" }).getByText("Please answer yes or no.").waitFor();
  await said(page, "Ann", "perhaps");
  await look(page, "unclear");
});
