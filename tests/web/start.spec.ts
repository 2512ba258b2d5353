import { expect, type Page } from "@playwright/test";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { button, card, downloaded, enter, figure, test, withServer } from "./fixtures";
import { SAMPLE, safetensors, tensor } from "./models";

const SMALL = safetensors({ w: tensor([2, 2], (offset) => offset + 0.5) });

async function choose(page: Page, buttonName: string, files: Parameters<Page["setInputFiles"]>[1]) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, buttonName).click()]);
  await chooser.setFiles(files);
}

const file = (name: string, buffer: Buffer) => ({ name, buffer, mimeType: "application/octet-stream" });

test("the sample opens with under 200 KB of script, is listed and can be deleted", async ({ page, baseURL }) => {
  await page.goto("/");
  await expect(page.getByText(`curl -T model.safetensors ${baseURL ?? ""}/v1/upload/`)).toBeVisible();
  await expect(page.getByText("No models yet")).toBeVisible();
  await button(page, "Try a sample").click();
  await expect(page.getByRole("heading", { name: "sample.tflite" })).toBeVisible();
  const scriptBytes = await page.evaluate(() =>
    (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
      .filter(({ name }) => name.endsWith(".js"))
      .reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0),
  );
  expect(scriptBytes).toBeGreaterThan(0);
  expect(scriptBytes).toBeLessThan(200_000);

  await page.goBack();
  await button(page, "Delete sample.tflite").click();
  await button(page, "Really delete sample.tflite").click();
  await expect(page.getByText("No models yet")).toBeVisible();
});

test("a file that is no model gets the server's message, and a dropped model opens", async ({ page }) => {
  await page.goto("/");
  await choose(
    page,
    "Choose files",
    file("model.gguf", Buffer.from("<!DOCTYPE html><html><body>Sign in</body></html>")),
  );
  await expect(card(page, "Upload").getByRole("alert")).toContainText("HTML");

  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], "dropped.safetensors"));
      return transfer;
    },
    [...SMALL],
  );
  await page.dispatchEvent("body", "drop", { dataTransfer });
  await expect(page.getByRole("heading", { name: "dropped.safetensors" })).toBeVisible();
});

test("a folder of shards is one model", async ({ page }, info) => {
  const folder = info.outputPath("checkpoint");
  mkdirSync(folder, { recursive: true });
  const shards = { a: "model-00001-of-00002.safetensors", b: "model-00002-of-00002.safetensors" };
  for (const [name, shard] of Object.entries(shards))
    writeFileSync(join(folder, shard), safetensors({ [name]: tensor([5, 7]) }));
  writeFileSync(join(folder, "model.safetensors.index.json"), JSON.stringify({ weight_map: shards }));
  await page.goto("/");
  await choose(page, "Choose a folder", folder);
  await expect(page.getByRole("heading", { name: "checkpoint" })).toBeVisible();
  await expect(figure(page, "Parameters")).toHaveText("70");
});

test("of several models, the user names one", async ({ page }) => {
  await page.goto("/");
  await choose(page, "Choose files", [file("one.safetensors", SMALL), file("two.tflite", SAMPLE)]);
  await expect(page.getByRole("alert")).toContainText("2 models");
  await enter(page, "The model to read", "one.safetensors");
  await expect(figure(page, "Parameters")).toHaveText("4");
});

test("an upload shows its progress and can be cancelled", async ({ page, context, request }) => {
  await page.goto("/");
  const browser = await context.newCDPSession(page);
  await browser.send("Network.enable");
  const slowLine = { offline: false, latency: 0, downloadThroughput: -1, uploadThroughput: 100_000 };
  await browser.send("Network.emulateNetworkConditions", slowLine);
  await choose(page, "Choose files", file("slow", safetensors({ w: tensor([1 << 20]) })));
  await expect(card(page, "Upload").getByRole("status")).toHaveText(/Uploading slow \(4\.00 MiB\)… \d+%/);
  await Promise.all([page.waitForEvent("requestfailed"), button(page, "Cancel").click()]);
  await expect(button(page, "Choose files")).toBeVisible();
  expect(await (await request.get("/v1/models")).json()).toEqual({ models: [] });
});

test("a file that is served in place is listed, and cannot be deleted", async ({ page }) => {
  await withServer([join(__dirname, "../../samples/sample.tflite")], async (url) => {
    await page.goto(url);
    await expect(page.getByRole("listitem")).toContainText("served in place");
    await expect(button(page, "Delete sample.tflite")).toBeHidden();
    await page.getByRole("link", { name: "sample.tflite" }).click();
    await expect(figure(page, "Tensors")).toHaveText("15");
  });
});

test("a token is asked for, and then covers uploads, pictures and downloads", async ({ page }) => {
  await withServer(["--token", "open-sesame"], async (url) => {
    await page.goto(url);
    await enter(page, "Token", "wrong");
    await expect(page.getByRole("dialog").getByRole("alert")).toContainText("not this server's");
    await enter(page, "Token", "open-sesame");
    await choose(page, "Choose files", file("small", SMALL));
    await page.getByRole("link", { name: "w", exact: true }).click();
    await expect(page.getByRole("group", { name: "Colour scale" })).toContainText("≥ 2.50");
    expect((await downloaded(page, ".csv")).toString()).toMatch(/0\.5,1\.5\s+2\.5,3\.5/);
    await expect(page.locator("body")).not.toContainText("open-sesame");
  });
});

test("the theme follows the system until it is switched, and is remembered", async ({ page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto("/");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await button(page, "Switch to the light theme").click();
  await page.reload();
  await expect(button(page, "Switch to the dark theme")).toBeVisible();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "light");
});
