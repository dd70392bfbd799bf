import { look, press, say, scenario, setting, shows } from "./studio.js";

scenario("memories are searched, edited and forgotten", async (page) => {
  const memories = page.locator(".cards .title");
  await page.goto("/#/run?flow=faq");
  await page.getByLabel("User").fill("ann.lee");
  for (const text of ["I prefer green tea", "I prefer express delivery", "我喜欢红色"]) await say(page, text);
  await page.getByRole("link", { name: "Memory" }).click();
  await press(page, "ann.lee");
  await shows(memories, ["喜欢红色", "Prefers express delivery", "Prefers green tea"]);
  await look(page, "memory");

  await page.getByLabel("Search memories").fill("GRE");
  await shows(memories, ["Prefers green tea"]);
  await page.getByRole("button", { name: "Forget all" }).waitFor({ state: "hidden" });
  await press(page, "Edit this memory");
  await page.locator("[name=text]").fill("Prefers grey tea");
  await page.keyboard.press("Control+Enter");
  await shows(memories, ["Prefers grey tea"]);
  await page.getByLabel("Search memories").fill("红色");
  await shows(memories, ["喜欢红色"]);
  await press(page, "Forget this memory");
  await look(page, "forget");
  await press(page, "Forget");
  await page.getByText("No memory matches").waitFor();

  await page.getByRole("link", { name: "Run" }).click();
  await say(page, "What do I prefer?");
  await page.locator(".message.ai", { hasText: "grey tea", hasNotText: /green|红色/ }).waitFor();

  await page.goBack();
  await press(page, "Forget all");
  await press(page.getByRole("dialog"), "Forget all");
  await page.getByText("Nothing is remembered about ann.lee.").waitFor();
});

scenario("a long list of users goes on", async (page) => {
  const users = page.getByRole("button", { name: /^crowd/ });
  await Promise.all(Array.from({ length: 201 }, (_, i) => page.request.put("/store/items", { data: { namespace: ["users", `crowd${1000 + i}`], key: "k", value: { text: "here" } } })));
  await page.goto("/#/memory");
  await press(page, "Show more users");
  await users.getByText("crowd1200").waitFor();
  await page.getByLabel("Find a user").fill("crowd120");
  await shows(users, ["crowd1200"]);
}, setting("WATCHING_URL"));
