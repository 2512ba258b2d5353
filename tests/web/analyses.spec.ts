import { expect } from "@playwright/test";
import { button, card, downloaded, enter, figure, rowsOf, test } from "./fixtures";
import { changed, SAMPLE, safetensors, tensor } from "./models";

test("quantize compares schemes, and the slider sets the plan's budget", async ({ page, show }) => {
  await show(
    safetensors({ even: tensor([64, 128]), spiked: changed(tensor([64, 128]), 5, 40) }),
    "/quantize?schemes=int8 float16",
  );
  await expect(rowsOf(page, "Schemes")).toHaveText([/^float16.*dB32\.0 KiB16\.00$/, /^int8.*dB16\.0 KiB8\.00$/]);
  await expect(page.getByRole("img", { name: /size and the error/ }).locator("canvas")).toBeVisible();
  await button(page, "int8").click();
  await expect(rowsOf(page, "Weights").getByRole("link")).toHaveText(["spiked", "even"]);

  await expect(button(page, "Download")).toBeEnabled();
  await page.getByRole("slider").fill("12.05");
  await expect(rowsOf(page, "Planned weights")).toHaveText([/evenint8/, /spikedfloat16/]);
  expect(JSON.parse((await downloaded(page, "Download")).toString())).toMatchObject({ bytes: 3 * 64 * 128 + 4 });

  await enter(page, "Another scheme", "int99");
  await expect(page.getByRole("alert")).toContainText("int99");
  await button(page, "Remove int99").click();
  await expect(rowsOf(page, "Schemes")).toHaveCount(2);
});

test("diff lists the worst pair first, names the transform and leads to the largest error", async ({
  page,
  show,
  store,
}) => {
  const [base, turned] = [tensor([40, 50], (offset) => (offset % 7) - 3), tensor([20, 30])];
  const transposed = tensor([30, 20], (offset) => turned.values[(offset % 20) * 30 + Math.floor(offset / 20)] ?? 0);
  await store(safetensors({ turned: transposed, hit: changed(base, 12 * 50 + 30, 9), extra: tensor([3]) }), "after");
  await show(safetensors({ turned, hit: base }));
  await page.getByRole("link", { name: "Diff" }).click();
  await page.getByRole("link", { name: "after" }).click();
  await expect(card(page, "Verdict")).toContainText("Failed");
  await expect(figure(page, "Max error")).toHaveText("12");
  await expect(rowsOf(page, "Pairs")).toHaveText([/^hit/, /^turned.*transpos.*exact/]);
  await expect(rowsOf(page, "Only in B")).toHaveText(["extra"]);

  await button(page, "Go to the largest error").click();
  await expect(page.getByRole("status", { name: "Value" })).toHaveText("[12, 30] = −12");
  await card(page, "Difference").getByRole("button", { name: "B", exact: true }).click();
  await expect(page.getByRole("status", { name: "Value" })).toHaveText("[12, 30] = 9");
  await enter(page, "Least SQNR that passes", "10");
  await expect(card(page, "Verdict")).toContainText("Passed");
});

test("the graph links operators and tensors, colours by error and fuses", async ({ page, show }) => {
  await show(SAMPLE, "/graph");
  const operators = page.locator(".operator");
  await operators.filter({ hasText: "FULLY_CONNECTED" }).first().press("Enter");
  await card(page, "FULLY_CONNECTED").getByRole("link").first().click();
  await card(page, "Details").getByRole("link", { name: "FULLY_CONNECTED" }).click();
  await expect(operators.and(page.getByRole("button", { pressed: true }))).toContainText("FULLY_CONNECTED");

  await page.getByLabel("Colours").selectOption("int4:group=32");
  await expect(operators.filter({ hasText: "FULLY_CONNECTED" }).first()).toContainText(/\d dB/);

  const count = await operators.count();
  await enter(page, "Fusing rules", "SOFTMAX{");
  await expect(card(page, "Fusing rules").getByRole("alert")).toContainText("Line 1, column 9");
  await enter(page, "Fusing rules", "SOFTMAX{FULLY_CONNECTED}");
  await expect(card(page, "Fusing rules")).toContainText("1 fusion");
  await expect(operators).toHaveCount(count - 1);
});

test("a model without a graph says so", async ({ page, show }) => {
  await show(safetensors({ w: tensor([4]) }), "/graph");
  await expect(page.getByRole("main")).toContainText("no graph");
});

test("the reference sends a request and shows its curl line", async ({ page, store, baseURL }) => {
  const id = await store(safetensors({ w: tensor([2, 3], (offset) => offset) }));
  await page.goto("/docs");
  await page.getByText("Preview or export values").click();
  await page.getByLabel("slice").fill("1,::2");
  await expect(page.getByText(`curl '${baseURL ?? ""}/v1/models/${id}/tensors/0/values?slice=1,::2'`)).toBeVisible();
  await button(page, "Send").click();
  await expect(page.getByRole("status", { name: "Answer" })).toContainText(/200.*"values": \[\s+3,\s+5\s+\]/s);
  await page.getByLabel("slice").fill("7");
  await button(page, "Send").click();
  await expect(page.getByRole("status", { name: "Answer" })).toContainText(/400.*outside axis 0/s);
});
