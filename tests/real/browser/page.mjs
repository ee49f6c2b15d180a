// Opens the calendar's page in Chromium. tests/real/browser.rs runs this in a sandbox, beside schedules.yaml.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import axe from "axe-core";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

/** @param {string[]} words */
const calendar = (...words) =>
  execFileSync(process.argv[2], ["calendar", ...words], { encoding: "utf8", maxBuffer: Infinity });

writeFileSync("shop.html", calendar("--format", "html", "--from", "2027-10-31"));

/**
 * A test on a page, which also fails if the page logs an error or asks for anything.
 * @param {string} name
 * @param {string} address
 * @param {import("playwright-core").BrowserContextOptions} options
 * @param {(page: Page) => Promise<void>} check
 */
function onPage(name, address, options, check) {
  test(name, async () => {
    const [page, [file, state = ""]] = [await browser.newPage({ offline: true, ...options }), address.split("#")];
    page.setDefaultTimeout(120_000);
    /** @type {unknown[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error));
    page.on("console", (message) => faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(`${pathToFileURL(file)}`) || faults.push(request.url()));
    await page.goto(`${pathToFileURL(file)}#${state}`);
    await check(page);
    assert.deepEqual(faults, []);
    await page.close();
  });
}

/** @param {Page} page */
const shownJobs = (page) => page.locator(".job b").allTextContents();

/**
 * The text of a day's details.
 * @param {Page} page
 * @param {string} date
 */
async function details(page, date) {
  await page.locator(`[data-date="${date}"]`).click();
  const text = await page.getByRole("dialog").innerText();
  await page.keyboard.press("Escape");
  return text.replace(/\s+/g, " ");
}

// The first week has the end of summer time in New York, and the second in Berlin.
for (const [zone, monday, choice] of [
  ["America/New_York", "2027-11-01", "America/New_York"],
  ["Europe/Berlin", "2027-10-25", "reader"],
  ["Australia/Lord_Howe", "2027-09-27", "reader"],
  ["Pacific/Pago_Pago", "2027-11-29", "reader"],
]) {
  const address = `shop.html#date=${monday < "2027-10" ? "2027-10-01" : monday}&zone=${choice}&frequent=on`;
  onPage(`a week in ${zone} has the runs and collisions of the JSON`, address, { timezoneId: zone }, async (page) => {
    /** @type {{days: string[], jobs: {job: string, runs: string[]}[], collisions: {at: string[]}[]}} */
    const week = JSON.parse(calendar("--format", "json", "--from", monday, "--timezone", zone));
    const collisions = week.collisions.flatMap(({ at }) => at).length;
    assert.match(await page.getByRole("status").innerText(), new RegExp(` ${collisions} collisions`));
    for (const [row, { job, runs }] of week.jobs.entries()) {
      await page.locator(".job").nth(row).click();
      const shown = await page.locator("dl:last-child dd").evaluateAll((all) => all.map((it) => it.firstChild?.textContent));
      const expected = week.days.map((date) => {
        const times = runs.filter((run) => run.startsWith(date)).map((run) => run.slice(11, 16));
        const count = `${times.length.toLocaleString("en")} runs, from ${times[0]} to ${times.at(-1)}`;
        return times.length > 24 ? count : times.join(", ");
      });
      assert.deepEqual(shown.map((text) => text?.replace(/ UTC.\d\d:\d\d|No run/g, "")), expected, job);
      await page.keyboard.press("Escape");
    }
  });
}

onPage("the month marks what is unusual", "shop.html#view=month&date=2027-11-01", {}, async (page) => {
  assert.equal(await page.locator(".day").count(), 30);
  assert.match(await page.locator('[data-date="2027-11-25"]').innerText(), /Thanksgiving/);
  assert.match(await details(page, "2027-11-25"), /invoices no run: Thanksgiving/);
  assert.match(await page.locator('[data-date="2027-11-24"]').innerText(), /1 moved/);
  assert.match(await details(page, "2027-11-24"), /payroll moved from 2027-11-25 \(Thanksgiving/);
  assert.match(await details(page, "2027-11-08"), /09:00 invoices, digest, rates 3 jobs start together/);
  const change = await details(page, "2027-11-07");
  assert.match(change, /Clocks in America\/New_York go back from 02:00 to 01:00/);
  assert.match(change, /01:30 UTC−04:00 backup.* 01:30 UTC−05:00 rates 02:00.* queue 1,500 runs/);

  await page.getByRole("button", { name: "Earlier" }).click();
  assert.match(await details(page, "2027-10-30"), /Clocks in Europe\/Berlin go back from 03:00 to 02:00/);
  assert.ok(await page.getByRole("button", { name: "Earlier" }).isDisabled());
});

onPage("a run is drawn at its time", "shop.html#date=2027-11-01&search=digest", {}, async (page) => {
  const day = await page.locator('[data-date="2027-11-01"]').boundingBox();
  const dot = await page.locator("path.run").boundingBox();
  assert.ok(day && dot);
  assert.equal(Math.round(((dot.x + dot.width / 2 - day.x) / day.width) * 24), 9);
});

onPage("filters narrow the jobs, and outlast a reload", "shop.html", {}, async (page) => {
  await page.getByLabel("Owner").selectOption("finance");
  await page.reload();
  assert.deepEqual(await shownJobs(page), ["payroll", "invoices"]);
  await page.getByLabel("Search").fill("MONEY");
  assert.deepEqual(await shownJobs(page), ["payroll"]);
  await page.getByLabel("Backend").selectOption("systemd");
  assert.equal(await page.getByRole("status").innerText(), "No job matches.");
  await page.getByLabel("Search").fill("");
  await page.getByLabel("Owner").selectOption("No owner");
  assert.deepEqual(await shownJobs(page), ["backup (systemd)", "seoul"]);
});

onPage("the keyboard reaches everything, and text stays text", "shop.html#date=2027-11-01", {}, async (page) => {
  /** @param {string} keys */
  const press = async (keys) => {
    for (const key of keys.split(" ")) await page.keyboard.press(key);
  };
  await press(`${"Tab ".repeat(10)}ArrowDown ArrowDown Enter`);
  const description = "Mail <b>news</b></div><script>alert(1)</script> {{script}} &lt; 한글";
  assert.equal(await page.locator(".description").innerText(), description);
  await press("Escape Shift+Tab Shift+Tab Shift+Tab ArrowRight Tab Tab ArrowDown ArrowRight Enter");
  assert.match(await page.locator("#details-title").innerText(), /^Tuesday,? 9 November 2027$/);
});

for (const [name, options] of Object.entries({ "a desktop": {}, "a phone, in the dark": { ...PHONE, colorScheme: /** @type {const} */ ("dark") } })) {
  onPage(`axe finds nothing on ${name}, and nothing overflows`, "shop.html#date=2027-11-22", options, async (page) => {
    await page.evaluate(axe.source);
    for (const next of [page.getByLabel("Month"), page.locator('[data-date="2027-11-25"]'), page.getByText("Close")]) {
      const found = "axe.run().then((it) => it.violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`))";
      assert.deepEqual(await page.evaluate(found), []);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize()?.width);
      await next.click();
    }
  });
}

onPage("without scripts it lists the jobs", "shop.html", { javaScriptEnabled: false }, async (page) => {
  assert.equal(await page.getByRole("listitem").count(), 9);
});

onPage("500 jobs are all drawn, in few nodes", "many.html", PHONE, async (page) => {
  assert.match(await page.getByRole("status").innerText(), /^500 jobs · 507,150 runs/);
  assert.equal(await page.locator(".job").count(), 500);
  assert.ok((await page.locator("*").count()) < 10_000);
  await page.getByLabel("Month").click();
  assert.match(await details(page, "2027-01-31"), /72,450 runs/);
});
