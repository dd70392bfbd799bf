import assert from "node:assert/strict";
import { look, press, said, say, scenario, shows, turn } from "./studio.js";

scenario("a refund is edited, and the specialist keeps the conversation", async (page) => {
  await page.goto("/#/run?flow=helpdesk");
  await say(page, "My atlas is torn");
  await page.getByRole("region", { name: "Approval" }).getByText("Refund 120 for order A-17?").waitFor();
  await look(page, "handoff");
  await page.getByRole("region", { name: "Approval" }).getByRole("button", { name: "Edit" }).click();
  await page.getByRole("dialog").getByLabel("amount").fill("60");
  await look(page, "edit-call");
  await turn(page, () => press(page, "Approve with these"));
  await page.getByText("Billing: refunded 60 for order A-17").first().waitFor();
  await page.locator(".message").getByText('"amount":60').waitFor();
  await say(page, "Thanks");
  await shows(page.locator(".message .author"), ["front", "billing", "billing", "billing"]);
  await page.locator("[data-node=billing].ran").waitFor();
  assert.equal(await page.locator("[data-node=front].ran").count(), 0);
});

scenario("only the report of a research is said", async (page) => {
  await page.goto("/#/run?flow=research");
  await say(page, "What should a buyer know?");
  await said(page, "What should a buyer know?", "Shipping is four pounds, and the warranty two years.");
  await look(page, "research");
});
