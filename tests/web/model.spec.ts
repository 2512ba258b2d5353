import { expect } from "@playwright/test";
import { button, card, figure, rowsOf, test } from "./fixtures";
import { changed, HOSTILE_NAME, SAMPLE, safetensors, tensor } from "./models";

test("a model shows its totals, its charts and a table to search and sort", async ({ page, show }) => {
  const layers = {
    "h.10.w": tensor([8, 8]),
    "h.2.w": tensor([2, 2], (offset) => 2 * offset - 1),
    "Head[0]": tensor([32]),
  };
  await show(safetensors(layers));
  await expect(figure(page, "Parameters")).toHaveText("100");
  await expect(figure(page, "Tensor bytes")).toHaveText("400 B");
  await expect(card(page, "Health check")).toContainText("Passed");
  await expect(page.locator(".treemap a").first()).toHaveAttribute("title", "h.10.w\nfloat32, 256 B, 64.0%");
  await page.getByRole("img", { name: /range and spread/ }).hover({ position: { x: 100, y: 100 } });
  await expect(page.locator(".tip > *")).toHaveText(["h.2.w", "−1 to 5", "mean 2, std 2.236"]);

  const rows = rowsOf(page, "Tensors");
  await expect(rows.getByRole("link")).toHaveText(["Head[0]", "h.2.w", "h.10.w"]);
  await expect(rows.getByRole("img", { name: "Histogram" })).toHaveCount(3);
  await button(page, "Size").click();
  await expect(rows.getByRole("link")).toHaveText(["h.10.w", "Head[0]", "h.2.w"]);
  await page.getByRole("searchbox").fill("head[0");
  await expect(rows.getByRole("link")).toHaveText(["Head[0]"]);
  await page.getByRole("searchbox").fill("h.*");
  await page.reload();
  await expect(rows.getByRole("link")).toHaveText(["h.10.w", "h.2.w"]);
  await page.getByRole("searchbox").fill("absent");
  await expect(page.getByText("No tensor has such a name")).toBeVisible();
});

test("a long table holds only the rows in view", async ({ page, show }) => {
  await show(safetensors(Object.fromEntries(Array.from({ length: 10_000 }, (_, index) => [`t${index}`, tensor([2])]))));
  const rows = rowsOf(page, "Tensors");
  await expect(rows.first().getByRole("link")).toHaveText("t0");
  await page.getByRole("table").press("End");
  await expect(rows.last().getByRole("link")).toHaveText("t9999");
  expect(await rows.count()).toBeLessThan(40);
});

test("markup in names and metadata stays text in every view", async ({ page, store }) => {
  const weight = tensor([8, 32]);
  const hostile = (content: typeof weight) =>
    safetensors({ [HOSTILE_NAME]: content }, { [HOSTILE_NAME]: HOSTILE_NAME });
  const [a, b] = [await store(hostile(changed(weight, 3, NaN)), HOSTILE_NAME), await store(hostile(weight))];
  const views = {
    "": page.getByRole("listitem"),
    [`models/${a}`]: card(page, "Health check"),
    [`models/${a}/tensors/0`]: page.getByRole("heading", { level: 1 }),
    [`models/${a}/quantize`]: rowsOf(page, "Weights"),
    [`models/${a}/diff/${b}`]: rowsOf(page, "Pairs"),
  };
  for (const [view, place] of Object.entries(views)) {
    await page.goto(`/#/${view}`);
    await expect(place.filter({ hasText: HOSTILE_NAME })).toBeVisible();
    await expect(page.locator("img[src=x], [onerror]")).toHaveCount(0);
  }
});

test("no view is wider than a phone", async ({ page, show }) => {
  await page.setViewportSize({ width: 375, height: 700 });
  const id = await show(SAMPLE);
  const views = {
    "": "Tensors",
    "/tensors/1": "Histogram",
    "/graph": "Operators",
    "/quantize": "Plan",
    [`/diff/${id}`]: "Pairs",
  };
  for (const [view, title] of Object.entries(views)) {
    await page.goto(`/#/models/${id}${view}`);
    await expect(card(page, title)).toBeVisible();
    await expect(page.locator(".loading")).toHaveCount(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), view).toBe(375);
  }
});

test("addresses that lead nowhere say so", async ({ page, show }) => {
  await show(SAMPLE, "/tensors/99");
  await expect(page.getByRole("alert")).toContainText("99");
  await page.goto(`/#/models/${"0".repeat(64)}`);
  await expect(page.getByRole("alert")).toContainText("no model");
  await page.goto("/#/elsewhere");
  await expect(page.getByText("There is no view at this address")).toBeVisible();
});
