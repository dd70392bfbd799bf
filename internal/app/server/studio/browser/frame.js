import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { look, messageBox, press, said, say, scenario, setting, shows } from "./studio.js";

scenario("a server with a key asks for it, and starts empty", async (page) => {
  await page.goto("/#/threads");
  await page.getByLabel("API key").fill("wrong");
  await press(page, "Open");
  await page.getByText("did not accept that key").waitFor();
  await look(page, "key");
  await page.getByLabel("API key").fill(setting("KEY"));
  await press(page, "Open");
  await page.getByText("No threads yet").waitFor();
  await page.getByRole("link", { name: "Memory" }).click();
  await page.getByText("Nobody is remembered yet").waitFor();
  await look(page, "empty");
  await page.goto("/#/run?flow=chat");
  await page.getByRole("alert").getByText("needs a model").waitFor();
  await look(page, "unready");
  await page.getByLabel("Flow", { exact: true }).selectOption("faq");
  await page.getByPlaceholder("Message faq").waitFor();
  await say(page, "How do I return an item?");
  await page.reload();
  await page.locator("[data-node=answer].ran").waitFor();
}, setting("KEYED_URL"));

scenario("an edited flow is reloaded, and a broken one shows why", async (page) => {
  const write = (/** @type {string} */ node, /** @type {string} */ text) =>
    writeFile(setting("WATCHED_FILE"), `version: 1\nnodes:\n  ${node}:\n    type: reply\n    text: ${text}\nedges:\n  - {from: START, to: ${node}}\n`);
  await page.goto("/");
  await page.getByText("No flow to run yet").waitFor();
  await write("first", "One");
  await page.locator("[data-node=first]").waitFor();
  await write("first", "${state.missing}");
  await page.locator(".findings").getByText(/edited.yaml:5/).waitFor();
  await say(page, "hello");
  await said(page, "hello", "One");
  await look(page, "diagnostics");
  await write("第二", "Two");
  await page.locator("[data-node=第二]").waitFor();
  await page.locator(".findings").waitFor({ state: "detached" });
}, setting("WATCHING_URL"));

scenario("a message is kept while the server cannot be reached", async (page) => {
  await page.goto("/#/run?flow=weather");
  await messageBox(page).fill("kept");
  await page.locator("[data-node=agent]").waitFor();
  await page.context().setOffline(true);
  await press(page, "Send");
  await page.getByText("The server does not answer.").waitFor();
  await page.context().setOffline(false);
  await press(page, "Send");
  await said(page, "kept", "You said: kept");
});

scenario("the keyboard reaches the panes of a narrow window, and the theme is kept", async (page) => {
  await page.setViewportSize({ width: 375, height: 720 });
  await page.goto("/#/run?flow=faq");
  await say(page, "How do I return an item?");
  await page.getByRole("tab", { name: "Chat" }).press("ArrowRight");
  await page.locator("[data-node=answer].ran").waitFor();
  for (const key of ["ArrowRight", "Tab", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.locator(".step[open]").getByText("next: answer").waitFor();
  await press(page, "Switch between light and dark");
  await page.reload();
  await messageBox(page).waitFor();
  assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), "dark");
});

scenario("a reload keeps what was typed, the picker follows a new name, and the old threads can be read", async (page) => {
  const write = (/** @type {string} */ name, /** @type {string} */ more) => writeFile(setting("WATCHED_FILE"),
    `version: 1\nname: ${name}\nstate: {messages: messages, topic: string${more}}\nnodes: {say: {type: reply, text: "On \${state.topic}"}}\nedges: [{from: START, to: say}]\n`);
  const picked = page.getByLabel("Flow", { exact: true }).locator("option:checked");
  await write("draft", "");
  await page.goto("/#/run?flow=draft");
  await page.getByText("Values for the state").click();
  await page.locator("[name=topic]").fill("tea");
  await write("final", ", tone: string");
  await page.locator("[name=tone]").waitFor();
  await shows(picked, ["final"]);
  await say(page, "Go");
  await said(page, "Go", "On tea");
  await write("other", "");
  await shows(picked, ["final (not served)"]);
  await page.reload();
  await said(page, "Go", "On tea");
  await page.getByText("does not serve the flow final").waitFor();
  await page.locator(".timeline > li").first().click();
  await look(page, "not-served");
}, setting("WATCHING_URL"));
