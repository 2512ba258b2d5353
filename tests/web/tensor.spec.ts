import { expect, type Page } from "@playwright/test";
import { button, card, downloaded, figure, test } from "./fixtures";
import { changed, SAMPLE, safetensors, tensor } from "./models";

const heatmap = (page: Page) => page.getByRole("application");
const readout = (page: Page) => page.getByRole("status", { name: "Value" });
const counting = (shape: number[]) => safetensors({ w: tensor(shape, (offset) => offset) });

/** The colour just inside the corner of the cell in the middle of the canvas. */
const middleColour = (page: Page) =>
  heatmap(page).evaluate((canvas: HTMLCanvasElement) =>
    canvas
      .getContext("2d")
      ?.getImageData(canvas.width / 2 - 28, canvas.height / 2 - 7, 1, 1)
      .data.join(),
  );

test("a finding links to its cell", async ({ page, show }) => {
  await show(safetensors({ w: changed(tensor([300, 200]), 123 * 200 + 45, NaN) }));
  await expect(card(page, "Health check")).toContainText("Failed");
  await card(page, "Health check").getByRole("link", { name: "w [123, 45]" }).click();
  await expect(readout(page)).toHaveText("[123, 45] = NaN");
  await expect(figure(page, "NaN")).toHaveText("1");
  await expect.poll(() => middleColour(page)).toBe("0,0,0,255");
});

test("zooming fetches only what is on screen, and the address keeps the place", async ({ page, show }) => {
  const asked: URLSearchParams[] = [];
  page.on("request", (request) => asked.push(new URL(request.url()).searchParams));
  await show(counting([1000, 2000]), "/tensors/0");
  await expect(page.getByLabel("Quantiles")).toContainText("median999999");
  await heatmap(page).hover({ position: { x: 300, y: 200 } });
  const numbers = page.waitForResponse(
    async (reply) => reply.url().includes("/values") && ((await reply.json()) as { total: number }).total > 1,
  );
  for (let turn = 0; turn < 9; turn++) await page.mouse.wheel(0, -200);
  const { values } = (await (await numbers).json()) as { values: number[] };
  expect(values.length).toBeLessThan(1000);
  for (const query of asked) expect(Number(query.get("width")) * Number(query.get("height"))).toBeLessThan(1280 * 480);

  await expect(page).toHaveURL(/view=[\d.]+,[\d.]+,48/);
  await heatmap(page).click({ position: { x: 300, y: 200 } });
  const [row = 0, column = 0] = /at=(\d+),(\d+)/.exec(page.url())?.slice(1).map(Number) ?? [];
  expect(Math.abs(row - (1000 * 200) / 480)).toBeLessThan(3); // The point under the pointer stayed there.
  await page.mouse.move(0, 0);
  await page.reload();
  await expect(readout(page)).toHaveText(`[${row}, ${column}] = ${row * 2000 + column}`);
});

test("dragging pans", async ({ page, show }) => {
  await show(counting([100, 100]), "/tensors/0?view=50,50,20");
  await heatmap(page).hover();
  const { x = 0, y = 0, width = 0 } = (await heatmap(page).boundingBox()) ?? {};
  await page.mouse.down();
  await page.mouse.move(x + width / 2, y + 240 - 100, { steps: 3 });
  await page.mouse.up();
  await expect(page).toHaveURL(/view=55\.0\d,50\.0\d,20/);
  expect(page.url()).not.toContain("at=");
});

test("the keyboard walks a folded tensor, and a slice narrows it and its download", async ({ page, show }) => {
  await show(counting([2, 3, 4, 5]), "/tensors/0?at=0,2,1,4");
  await expect(card(page, "Heatmap")).toContainText("6 × 20");
  await expect(readout(page)).toHaveText("[0, 2, 1, 4] = 49");
  await heatmap(page).press("ArrowRight");
  await heatmap(page).press("ArrowDown");
  await expect(readout(page)).toHaveText("[1, 0, 2, 0] = 70");

  await page.getByLabel("Index on axis 0").fill("1");
  await page.getByLabel("Index on axis 2").fill("3");
  await expect(card(page, "Heatmap")).toContainText("3 × 5");
  await heatmap(page).press("ArrowLeft");
  await expect(readout(page)).toHaveText("[1, 1, 3, 1] = 96");
  const npy = await downloaded(page, ".npy");
  expect(npy.toString("latin1")).toContain("(3, 5");
  expect(npy.readFloatLE(npy.length - 4)).toBe(119);
});

test("a quantized tensor shows real values or its codes, and its channels", async ({ page, show }) => {
  await show(SAMPLE, "?sort=-bytes");
  await page.getByRole("table").getByRole("link").first().click();
  await heatmap(page).press("ArrowRight");
  await expect(readout(page)).toHaveText(/= −?\d\.\d+/);
  await button(page, "Stored codes").click();
  await expect(readout(page)).toHaveText(/= −?\d+$/);
  await page.getByRole("img", { name: /each channel/ }).hover();
  await expect(page.locator(".tip")).toContainText(/Channel \d+−?\d+ to \d+mean/);
});

test("the charts draw values of any size", async ({ page, show }) => {
  for (const size of [1e-42, 1e37]) {
    await show(safetensors({ w: tensor([4, 64], (offset) => (size * offset) / 8) }), "/tensors/0");
    for (const chart of [/^Histogram of/, /each channel/]) {
      const paintedShare = () =>
        page
          .getByRole("img", { name: chart })
          .locator("canvas")
          .evaluate((canvas: HTMLCanvasElement) => {
            const { data = [] } = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height) ?? {};
            return (
              [...data].filter((byte, place) => place % 4 === 2 && byte === 0xb4).length /
              (canvas.width * canvas.height)
            );
          });
      await expect.poll(paintedShare, `the blue of the data, at ${size}`).toBeGreaterThan(0.005);
    }
  }
});

test("scalars, empty tensors and tensors without a finite value have a view", async ({ page, show }) => {
  const id = await show(
    safetensors({ one: tensor([], () => 7), none: tensor([0, 4]), void: tensor([3], () => -Infinity) }),
    "/tensors/0",
  );
  await heatmap(page).click();
  await expect(readout(page)).toHaveText("[] = 7");
  await page.goto(`/#/models/${id}/tensors/1`);
  await expect(page.getByText("There are no values to draw")).toBeVisible();
  await page.goto(`/#/models/${id}/tensors/2?at=1`);
  await expect(readout(page)).toHaveText("[1] = −∞");
  await expect(page.getByText("This tensor has no finite values")).toBeVisible();
});
