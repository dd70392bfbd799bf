import assert from "node:assert/strict";
import { look, press, said, say, scenario, shows, turn } from "./studio.js";

scenario("a form follows the state's types, and two questions are answered one by one", async (page) => {
  const field = (/** @type {string} */ name) => page.locator(`[name=${name}]`);
  await page.goto("/#/run?flow=order");
  await press(page, "Vars");
  await field("unit").fill("boxes");
  await press(page, "Use");
  await field("product").fill("茶");
  await field("amount").fill("many");
  await press(page, "Run");
  await page.getByText("amount: expected a whole number").waitFor();
  await look(page, "form");
  await field("amount").fill("9007199254740993");
  await field("gift").check();
  await field("speed").selectOption("express");
  await field("city").fill("York");
  await field("tags").fill("[1]");
  await press(page, "Run");
  await page.getByRole("alert").getByText(/tags.*string/).waitFor();
  assert.equal(await field("product").inputValue(), "茶");
  await field("tags").fill('["new"]');
  await turn(page, () => field("tags").press("Control+Enter"));
  await look(page, "questions");
  await page.getByLabel("Answer to ask_size").fill("3");
  await turn(page, () => page.keyboard.press("Enter"));
  await say(page, "green");
  await said(page, "Which size?", "3", "Which colour?", "green");
  await page.locator(".result").getByText('9007199254740993 boxes of green 茶 3 to York, express, true, ["new"]').waitFor();
  await shows(page.locator(".result .scalar").first(), ["9007199254740993"]);
  await look(page, "result");
  await press(page, "New thread");
  await page.getByText("This flow keeps no conversation").waitFor();
  await press(page, "Vars");
  assert.equal(await field("unit").inputValue(), "boxes");
});

for (const [decision, done, reply] of [["Approve", "Approved", "refunded order 1042"], ["Reject", "Rejected", "sent to the refund queue"]]) {
  scenario(`a tool waits for the button ${decision}`, async (page) => {
    await page.goto("/#/run?flow=triage");
    await say(page, "Please refund order 1042.");
    await page.getByRole("region", { name: "Approval" }).getByText('"order": "1042"').waitFor();
    if (decision === "Approve") await look(page, "approval");
    await page.getByRole("button", { name: decision, exact: true }).press("Enter");
    await page.locator(".composer textarea:focus").waitFor();
    await said(page, "Please refund order 1042.", `${done} refund`, `refund: ${reply}`);
  });
}
