import assert from "node:assert/strict";
import { idle, look, messageBox, press, said, say, scenario, setting, shows, turn } from "./studio.js";

scenario("an answer cites its passage, and the graph shows the path", async (page) => {
  await page.goto("/#/run?flow=faq");
  await page.locator("[data-node=answer]").waitFor();
  await look(page, "welcome");
  await say(page, "How do I return an item?");
  await page.locator("[data-node=answer].ran").waitFor();
  assert.equal(await page.locator("[data-node=sorry].ran").count(), 0);
  await say(page, "运费是多少？");
  await page.locator(".message.ai [lang=zh]").waitFor();
  await press(page, "knowledge/faq/en/returns.md");
  await page.getByRole("dialog").getByText("within 30 days").waitFor();
  await look(page, "source");
});

scenario("a reply streams while its node is lit, and outlasts a reload", async (page) => {
  await page.goto("/#/run?flow=weather");
  await messageBox(page).fill("slowly");
  await press(page, "Send");
  for (const reload of [true, false]) {
    await said(page, "slowly", "First half");
    await page.locator("[data-node=agent][data-live=running]").waitFor();
    if (reload) await page.reload();
  }
  await look(page, "streaming");
  await fetch(`${setting("MODEL")}/go-on`);
  await said(page, "slowly", "First half, second half");
  await idle(page);
  await page.locator("[data-node=count].ran").waitFor();
  assert.equal(await page.locator("[data-live=running]").count(), 0);
});

scenario("a run can be stopped", async (page) => {
  await page.goto("/#/run?flow=weather");
  await messageBox(page).fill("slowly");
  await press(page, "Send");
  await said(page, "slowly", "First half");
  await press(page, "Stop");
  await page.getByText("The run was stopped.").waitFor();
});

scenario("a failure names its cause, and the run goes on once that is mended", async (page) => {
  await page.goto("/#/run?flow=weather");
  await say(page, "fail");
  await page.reload();
  await page.getByRole("alert").getByText("out of order").waitFor();
  await page.locator("[data-node=agent].failed").waitFor();
  await look(page, "failure");
  await press(page, "Edit this message");
  await page.getByRole("dialog").getByRole("textbox").fill("mended");
  await press(page, "Save");
  await said(page, "mended");
  await page.getByRole("button", { name: /Try again|Continue/ }).click();
  await said(page, "mended", "You said: mended");
});

scenario("questions are answered in the message box, and asked again if need be", async (page) => {
  const question = page.locator(".question .prose");
  await page.goto("/#/run?flow=travel");
  await say(page, "Paris");
  await shows(question, ["From when to when?"]);
  await page.locator("[data-node=ask_dates].waiting").waitFor();
  await say(page, "2027-05-01 to 2027-05-05");
  await say(page, "plenty");
  await shows(question, ["Please give one amount, such as 8,000."]);
  const before = ["Paris", "From when to when?", "2027-05-01 to 2027-05-05", "What is your budget?", "plenty"];
  await page.reload();
  await said(page, ...before);
  await page.locator(".message", { hasText: "plenty" }).getByText("Not accepted: expected").waitFor();
  const [waiting, legend] = await Promise.all([".node.waiting", ".legend"].map((part) => page.locator(part).boundingBox()));
  assert.ok(waiting && legend && waiting.y + waiting.height <= legend.y, "the legend covers the waiting node");
  await look(page, "question");
  await say(page, "5,000");
  await said(page, ...before, "Please give one amount, such as 8,000.", "5,000");
  await say(page, "yes");
  await page.locator(".message").getByText("Confirmed.").waitFor();
});

scenario("markup in a message stays text, and Markdown is shown", async (page) => {
  const markup = `<script>document.title = "ran"</script> <img src="x" onerror="document.title = 'ran'"> [link](javascript:void(0))`;
  const markdown = "# Title\n\n- **bold** and `code`\n- ![picture](/picture.png) [help](https://example.com/help)\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```\n<b>kept</b>\n```";
  await page.goto("/#/run?flow=weather");
  await say(page, markup);
  await said(page, markup, `You said: ${markup}`);
  await page.locator("[data-node=agent]").click();
  await page.locator(".step[open] .record").getByText(markup).waitFor();
  assert.equal(await page.locator("main :is(script, img, a)").count(), 0);
  await say(page, markdown);
  await shows(page.locator(".prose :is(h3, strong, code, a, td, img, b)"), ["Title", "bold", "code", "help", "1", "2", "<b>kept</b>"]);
  await look(page, "markdown");
  await page.getByRole("link", { name: "Threads" }).click();
  await page.locator(".threads").getByText(markup).waitFor();
  assert.equal(await page.locator("main :is(script, img)").count(), 0);
});

scenario("the Enter that confirms an input method's text does not send it", async (page) => {
  await page.goto("/#/run?flow=weather");
  await messageBox(page).focus();
  const method = await page.context().newCDPSession(page);
  await method.send("Input.imeSetComposition", { text: "nihao", selectionStart: 5, selectionEnd: 5 });
  await method.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  await method.send("Input.insertText", { text: "你好" });
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.insertText("世界");
  await turn(page, () => page.keyboard.press("Enter"));
  await said(page, "你好 世界", "You said: 你好 世界");
});
