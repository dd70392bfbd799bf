/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { look, press, said, say, scenario, shows, turn } from "./studio.js";

/**
 * @param {Page} page
 * @param {string} old
 * @param {string} text
 */
async function editMessage(page, old, text) {
  await press(page.locator(".message.human", { hasText: old }), "Edit this message");
  await page.getByRole("dialog").getByRole("textbox").fill(text);
  await turn(page, () => press(page, "Save and rerun"));
}

scenario("a model that has a price shows its cost", async (page) => {
  await page.goto("/#/run?flow=priced");
  await say(page, "one");
  await page.locator(".toolbar").getByText("4 tokens · cost 0.007").waitFor();
  await page.locator("[data-node=answer]").click();
  await page.locator(".step[open]").getByText("1 token in, 3 out · cost 0.007").waitFor();
  await look(page, "cost");
});

scenario("a checkpoint shows writes, tokens and the prompt, and its state can be edited", async (page) => {
  const step = page.locator(".step[open]");
  await page.goto("/#/run?flow=weather");
  await say(page, "one");
  await page.locator("[data-node=agent]").click();
  await step.getByText(/\d+ tokens in, 3 out/).waitFor();
  await step.getByText("Prompt").click();
  await step.getByText("You tell people about the weather").waitFor();
  await page.locator("[data-node=count].next").waitFor();
  await look(page, "timeline");
  await press(step, "Edit");
  await page.getByRole("dialog").getByLabel("llm_calls").fill("41");
  await look(page, "edit-state");
  await press(page, "Save and run");
  await page.getByRole("tab", { name: "State" }).click();
  await shows(page.locator(".state .scalar"), ["42"]);
  await said(page, "one", "You said: one");
  await look(page, "state");
});

scenario("an edited message is answered on a new branch, and the old one stays", async (page) => {
  await page.goto("/#/run?flow=weather");
  await say(page, "one");
  await say(page, "two");
  await editMessage(page, "one", "uno");
  await said(page, "uno", "You said: uno");
  await editMessage(page, "uno", "eins");
  await said(page, "eins", "You said: eins");
  await shows(page.locator(".timeline .badge"), ["current", "branch 2", "branch 1"]);
  await page.locator("li.aside", { hasText: "count" }).nth(1).click();
  await look(page, "branches");
  await press(page, "Switch to this branch");
  await said(page, "one", "You said: one", "two", "You said: two");
  await turn(page, () => press(page.locator(".message.ai").first(), "Answer again"));
  await said(page, "one", "You said: one");
});

scenario("an edited message keeps what came with it for that run", async (page) => {
  const data = { assistant_id: "review", input: { messages: ["one"], document: "lease" }, if_not_exists: "create" };
  await page.request.post("/threads/reviewed/runs/wait", { data });
  await page.goto("/#/run?thread=reviewed");
  await editMessage(page, "one", "uno");
  await said(page, "uno", "uno in lease");
});

scenario("an edited answer goes to its question again", async (page) => {
  await page.goto("/#/run?flow=travel");
  for (const text of ["Paris", "2027-05-01 to 2027-05-05", "5000"]) await say(page, text);
  await editMessage(page, "5000", "20000");
  await page.locator(".question").getByText("Grand Hotel").waitFor();
  await said(page, "Paris", "From when to when?", "2027-05-01 to 2027-05-05", "What is your budget?", "20000");
});

scenario("a fork goes its own way, and both threads are listed", async (page) => {
  await page.goto("/#/run?flow=weather");
  await page.getByLabel("User").fill("forks/分");
  await say(page, "one");
  await say(page, "two");
  const original = page.url();
  await page.locator(".timeline > li.input").last().click();
  await press(page, "Fork");
  await said(page, "one");
  await turn(page, () => press(page, "Continue"));
  await say(page, "three");
  await said(page, "one", "You said: one", "three", "You said: three");
  const copy = page.url();
  assert.notEqual(copy, original);

  await page.getByRole("link", { name: "Threads" }).click();
  await page.locator(".threads").waitFor();
  await look(page, "threads");
  await page.getByRole("searchbox").fill("forks/分");
  await shows(page.locator(".threads .title"), ["one", "one"]);
  await press(page.locator(".threads li").first(), "Delete this thread");
  await press(page, "Delete");
  await shows(page.locator(".threads .title"), ["one"]);
  await page.locator(".threads a").click();
  await said(page, "one", "You said: one", "two", "You said: two");
  await page.goto(copy);
  await page.getByRole("heading", { name: "Not found" }).waitFor();
});
