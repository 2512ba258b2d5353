import { test as base, expect, type Page } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const BINARY = process.env.WEIGHBRIDGE_BINARY ?? join(__dirname, "../../build/weighbridge");

/** Runs `weighbridge serve` on a free port with an empty store, for as long as `work` takes. */
export async function withServer(options: string[], work: (url: string) => Promise<void>): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "weighbridge-web-"));
  const command = ["serve", "--port", "0", "--data-dir", folder, "--log-level", "warning", ...options];
  const server = spawn(BINARY, command, { stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(server, "exit");
  try {
    const [line] = (await Promise.race([once(createInterface(server.stdout), "line"), ended])) as unknown[];
    expect(String(line)).toMatch(/^listening on /);
    await work(String(line).replace("listening on ", ""));
  } finally {
    server.kill("SIGKILL");
    await ended;
    rmSync(folder, { recursive: true });
  }
}

interface Fixtures {
  /** Uploads a model, and gives its id. */
  store: (content: Buffer, name?: string) => Promise<string>;
  /** Uploads a model, opens one of its views, and gives its id. */
  show: (content: Buffer, view?: string) => Promise<string>;
}

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from the pattern.
  baseURL: ({}, provide) => withServer([], provide),

  // Every test also shows that nothing throws, breaks the security policy, runs a model's text or leaves the machine.
  page: async ({ page }, provide) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
    page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
    page.on("request", (request) => request.url().includes("http://127.0.0.1:") || faults.push(request.url()));
    await provide(page);
    expect(faults).toEqual([]);
  },

  store: ({ request }, provide) =>
    provide(async (data, name = "model") => {
      const reply = await request.post("/v1/models", { data, params: { name, limit: 0 } });
      await expect(reply).toBeOK();
      return ((await reply.json()) as { id: string }).id;
    }),

  show: ({ page, store }, provide) =>
    provide(async (content, view = "") => {
      const id = await store(content);
      await page.goto(`/#/models/${id}${view}`);
      return id;
    }),
});

export const card = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const figure = (page: Page, name: string) => page.locator(`.figures dt:text-is("${name}") + dd`);
export const rowsOf = (page: Page, name: string) =>
  page.getByRole("table", { name, exact: true }).getByRole("rowgroup").getByRole("row");

export async function enter(page: Page, label: string, text: string): Promise<void> {
  const field = page.getByLabel(label, { exact: true }).and(page.locator("input, textarea"));
  await field.fill(text);
  await page.locator("form", { has: field }).getByRole("button").click();
}

export async function downloaded(page: Page, buttonName: string): Promise<Buffer> {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, buttonName).click()]);
  return Buffer.concat((await (await download.createReadStream()).toArray()) as Buffer[]);
}
