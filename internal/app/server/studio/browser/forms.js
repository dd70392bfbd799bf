import assert from "node:assert/strict";
import { look, press, said, say, scenario, shows, status, threadOf, turn } from "./studio.js";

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
  await field("tags").fill("new");
  await turn(page, () => field("tags").press("Control+Enter"));
  await look(page, "questions");
  await page.getByLabel("Answer to ask_colour").fill("gre");
  await page.getByLabel("Answer to ask_size").fill("3");
  await turn(page, () => page.keyboard.press("Enter"));
  assert.equal(await page.getByLabel("Answer to ask_colour").inputValue(), "gre");
  await say(page, "green");
  await said(page, "Which size?", "3", "Which colour?", "green");
  await page.locator(".given").getByText("茶").waitFor();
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
    await page.reload();
    await said(page, "Please refund order 1042.", `${done} refund`, `refund: ${reply}`);
  });
}

scenario("required fields start blank, and a second run uses the values that are shown", async (page) => {
  const field = (/** @type {string} */ name) => page.locator(`.composer [name=${name}]`);
  const refused = async (/** @type {string} */ why) => {
    await press(page, "Run");
    await page.getByRole("alert").getByText(why).waitFor();
  };
  await page.goto("/#/run?flow=quote");
  await refused("count: a value is required");
  await field("count").fill("0");
  await refused("plan: a value is required");
  await field("plan").selectOption("plus");
  await refused("codes: at least one element is required");
  await field("codes").fill("7");
  await press(page, "Add to codes");
  await page.keyboard.type("x");
  await refused("codes: expected a whole number");
  await field("codes").last().fill("8");
  await field("discount").fill("20");
  await field("total").fill("3");
  await look(page, "required");
  await turn(page, () => press(page, "Run"));
  await said(page, "0 plus [7,8] less 20, total 3");

  await page.getByText("Values for the state").click();
  assert.deepEqual(await Promise.all(["count", "plan", "discount", "total"].map((name) => field(name).inputValue())), ["0", "plus", "20", "0"]);
  await look(page, "second-run");
  await field("discount").fill("5");
  await page.getByRole("button", { name: "Remove from codes" }).first().click();
  await turn(page, () => press(page, "Run"));
  await said(page, "0 plus [7,8] less 20, total 3", "0 plus [8] less 5, total 3");
});

scenario("an approval keeps its ticket, and the next ticket gets a thread of its own", async (page) => {
  await page.goto("/#/run?flow=triage");
  await say(page, "Refund my first order");
  const first = threadOf(page);
  await page.reload();
  await said(page, "Refund my first order");
  await say(page, "Refund my second order");
  await said(page, "Refund my second order");
  assert.notEqual(threadOf(page), first);
  await page.goBack();
  await said(page, "Refund my first order");
  await status(page, "waiting");
});
