import { look, press, say, scenario, shows } from "./studio.js";

scenario("memories are searched, edited and forgotten", async (page) => {
  const memories = page.locator(".cards .title");
  await page.goto("/#/run?flow=faq");
  await page.getByLabel("User").fill("ann.lee");
  for (const text of ["I prefer green tea", "I prefer express delivery", "我喜欢红色"]) await say(page, text);
  await page.getByRole("link", { name: "Memory" }).click();
  await press(page, "ann.lee");
  await shows(memories, ["喜欢红色", "Prefers express delivery", "Prefers green tea"]);
  await look(page, "memory");

  await page.getByLabel("Search memories").fill("tea");
  await shows(memories, ["Prefers green tea"]);
  await page.getByRole("button", { name: "Forget all" }).waitFor({ state: "hidden" });
  await press(page, "Edit this memory");
  await page.locator("[name=text]").fill("Prefers black tea");
  await page.keyboard.press("Control+Enter");
  await shows(memories, ["Prefers black tea"]);
  await page.getByLabel("Search memories").fill("红色");
  await shows(memories, ["喜欢红色"]);
  await press(page, "Forget this memory");
  await look(page, "forget");
  await press(page, "Forget");
  await page.getByText("No memory matches").waitFor();

  await page.getByRole("link", { name: "Run" }).click();
  await say(page, "What do I prefer?");
  await page.locator(".message.ai", { hasText: "black tea", hasNotText: /green|红色/ }).waitFor();

  await page.goBack();
  await press(page, "Forget all");
  await press(page.getByRole("dialog"), "Forget all");
  await page.getByText("Nothing is remembered about ann.lee.").waitFor();
});
