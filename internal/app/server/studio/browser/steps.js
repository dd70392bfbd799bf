import assert from "node:assert/strict";
import { look, press, say, scenario, shows } from "./studio.js";

scenario("a failed step has an entry, with its prompt and the reply", async (page) => {
  const step = page.locator(".step[open]");
  await page.goto("/#/run?flow=triage");
  await say(page, "mumble");
  await page.locator("[data-node=classify].failed").click();
  await shows(step.locator(".title"), ["classifyfailed"]);
  await step.getByText("Prompt").first().click();
  await step.getByText("You sort a shop's support tickets").first().waitFor();
  await step.getByText("I cannot say").first().waitFor();
  await look(page, "failed-step");
});

scenario("a cached call says so", async (page) => {
  await page.goto("/#/run?flow=summary");
  await say(page, "twice");
  await say(page, "twice");
  await page.locator(".timeline > li", { hasText: "cached" }).click();
  await page.locator(".step[open]").getByText("1 call answered from the cache").waitFor();
  assert.equal(await page.locator(".timeline > li", { hasText: "cached" }).count(), 1);
  await look(page, "cached");
});

scenario("a memory step says what it stored, and long names fit", async (page) => {
  const long = "unbroken".repeat(12);
  await page.goto("/#/run?flow=flow_with_a_very_long_name_that_goes_on_and_on_without_any_place_at_which_to_break_it_up");
  await page.getByLabel("User").fill(long);
  await look(page, "long-form");
  await say(page, long);
  await page.locator(".timeline > li").first().click();
  await page.locator(".step[open] .record").getByText(new RegExp(`Remembered as key_with_\\w+: ${long}`)).waitFor();
  await look(page, "long-step");
  await page.getByRole("tab", { name: "State" }).click();
  await look(page, "long-state");
  await page.getByRole("link", { name: "Threads" }).click();
  await page.locator(".threads").waitFor();
  await look(page, "long-threads");
  await page.getByRole("link", { name: "Memory" }).click();
  await press(page, long);
  await page.locator(".cards").getByText(/key_with/).waitFor();
  await look(page, "long-memory");
});
