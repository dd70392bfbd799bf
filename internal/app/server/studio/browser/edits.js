/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { idle, look, press, said, say, scenario, shows, threadOf, turn } from "./studio.js";

/**
 * @param {Page} page
 * @param {string} old
 * @param {string} text
 */
async function reword(page, old, text) {
  await press(page.locator(".message.human", { hasText: old }), "Edit this message");
  await page.getByRole("dialog").getByRole("textbox").fill(text);
  await turn(page, () => press(page, "Save"));
}

/** @param {Page} page */
const answerAgain = (page) => turn(page, () => press(page.locator(".message.ai").last(), "Answer again"));

/** @param {Page} page */
async function openEditor(page) {
  await page.getByRole("tab", { name: "State" }).click();
  await press(page, "Edit state");
  return page.getByRole("dialog");
}

scenario("going back uses the vars, and keeps a saved edit", async (page) => {
  await page.goto("/#/run?flow=greeting");
  await say(page, "Ann");
  await say(page, "Bo");
  await reword(page, "Ann", "Anne");
  await reword(page, "Bo", "Bob");
  await press(page, "Vars");
  await page.getByRole("dialog").getByLabel("word").fill("Hi");
  await press(page, "Use");
  await answerAgain(page);
  await said(page, "Anne", "Hello, Ann", "Bob", "Hi, Bob");
  await press(page, "Vars");
  await press(page, "Reset");
  await answerAgain(page);
  await said(page, "Anne", "Hello, Ann", "Bob", "Hello, Bob");
  await press(page, "Vars");
  await page.getByRole("dialog").getByLabel("word").fill("Ahoy");
  await press(page, "Use");
  await page.locator(".timeline > li.input").last().click();
  await turn(page, () => press(page, "Rerun from here"));
  await said(page, "Anne", "Ahoy, Anne");
  await shows(page.locator(".timeline .badge"), ["current", "branch 3", "branch 2", "branch 1"]);
  await page.getByRole("tab", { name: "Timeline" }).click();
  await look(page, "tree");
});

scenario("an edit of the message in a checkpoint changes the input", async (page) => {
  await page.goto("/#/run?flow=greeting");
  await say(page, "Ann");
  await page.locator(".timeline > li.input").click();
  await press(page.locator(".step[open]"), "Edit");
  const messages = page.getByRole("dialog").getByLabel("messages");
  await messages.fill((await messages.inputValue()).replace("Ann", "Bo"));
  await press(page, "Save and run");
  await said(page, "Bo", "Hello, Bo");
});

scenario("after an edit of the state, the question is asked with the new values", async (page) => {
  await page.goto("/#/run?flow=transfers");
  await say(page, "Pay them");
  await (await openEditor(page)).getByLabel("payee").fill("Cy");
  await press(page, "Save");
  await shows(page.locator(".question pre"), ['{ "to": "Cy" }', '{ "to": "Bo" }']);
});

scenario("an edit from a tab that is behind loses nothing", async (page) => {
  const elsewhere = (/** @type {string} */ text) =>
    page.request.post(`/threads/${threadOf(page)}/runs/wait`, { data: { assistant_id: "review", input: { messages: [text] } } });
  await page.goto("/#/run?flow=review");
  await say(page, "one");
  const dialog = await openEditor(page);
  await elsewhere("two");
  const before = await dialog.getByLabel("messages").inputValue();
  await dialog.getByLabel("messages").fill(before.replace("one", "uno"));
  await press(page, "Save");
  await dialog.getByText("so the edit was not saved").waitFor();
  await look(page, "stale-edit");
  await press(page, "Save");
  await dialog.getByText("messages has changed since you began").waitFor();
  await dialog.getByLabel("messages").fill(before);
  await dialog.getByLabel("document").fill("lease");
  await press(page, "Save");
  await page.locator(".state").getByText("lease").waitFor();
  await elsewhere("three");
  await press(page.locator(".message.ai").last(), "Answer again");
  await page.getByText("The thread had moved on").waitFor();
  await idle(page);
  await said(page, "one", "one in none", "two", "two in none", "three", "three in none");
  assert.equal(await page.locator("li.aside").count(), 0);
});
