import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, isInkedAt, placeIn, start } from "./harness.mjs";

const PHASED_JOB = `runmeter phase fetch -- sleep 0.2
  runmeter phase build -- runmeter phase compile -- workload burn $0
  runmeter phase metric loss -0.5; runmeter phase count files 3`;

test("the page", async (suite) => {
  const { shell, sizeOf, visit, stop } = await start();
  suite.after(stop);
  shell(`scenes . && runmeter import training-*.runmeter
    runmeter report train.py -o gpu.html
    runmeter report disaster.runmeter -o disaster.html
    runmeter run -q --name ci -- sh -c '${PHASED_JOB}' 300
    runmeter run -q --name ci -- sh -c '${PHASED_JOB}' 1200
    runmeter report ci -o cpu.html && runmeter compare ci -o comparison.html
    runmeter run -q -- true && runmeter report -o instant.html
    runmeter run -q -o kept -- sleep 0.5 && runmeter report -o pruned.html
    printf 'peak_rss_bytes\\n5000000\\n' > row.csv && runmeter import row.csv && runmeter report row -o row.html`);
  const text = (page, selector) => () => page.locator(selector).first().innerText();

  for (const file of ["gpu", "cpu", "disaster", "comparison", "instant", "pruned", "row"]) {
    await suite.test(`${file} is small, and opens in both themes and on a phone`, async () => {
      assert.ok(sizeOf(`${file}.html`) < 200_000);
      for (const [colorScheme, width] of [
        ["light", 1200],
        ["dark", 360],
      ]) {
        await visit(`${file}.html`, { colorScheme, viewport: { width, height: 800 } }, async (page) => {
          assert.equal(await page.locator("html").getAttribute("data-theme"), colorScheme);
          assert.doesNotMatch(await page.locator("main").innerText(), /NaN|undefined|null|Infinity|\[object/);
          assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
        });
      }
    });
  }

  await suite.test("the verdict comes first", () =>
    visit("gpu.html", {}, async (page) => {
      assert.deepEqual(await page.locator("h2").allInnerTexts(), [
        "Findings",
        "What to request",
        "Server",
        "Cloud",
        "Usage",
        "Over time",
        "Phases",
      ]);
      const all = await page.locator("main").innerText();
      for (const wanted of [/GPU 3 were never used/, /g5\.4xlarge.*71% cheaper/, /dedicated/, /4 × NVIDIA A10G/])
        assert.match(all, wanted);
      assert.equal(await page.locator(".trend").first().locator("i").count(), 8);
      assert.equal(await page.locator("#chart-gpu-power .legend li").count(), 5);
    }),
  );

  await suite.test("absent things are absent", () =>
    visit("cpu.html", {}, async (page) => {
      assert.doesNotMatch(await page.locator("#charts").innerText(), /InfiniBand/);
      assert.equal(await page.locator("[id^=chart-gpu], .banner").count(), 0);
      assert.match(await page.locator("#charts").innerText(), /loss[\s\S]*-0\.5/);
    }),
  );

  await suite.test("a finding highlights its time in every chart", () =>
    visit("gpu.html", {}, async (page) => {
      await page.locator(".finding", { hasText: "memory-growing" }).getByRole("button").press("Enter");
      await page.locator("#chart-memory .highlight").waitFor();
      assert.equal(await page.locator(".highlight").count(), await page.locator(".time-layer").count());
      assert.equal(await page.locator(":focus").getAttribute("aria-label"), "Memory over time");
      await page.getByRole("button", { name: "Zoom to memory-growing" }).click();
      await eventually(text(page, ".range"), /^5m to 1h 54m$/);
    }),
  );

  await suite.test("the cursor and the zoom are linked", () =>
    visit("gpu.html", {}, async (page) => {
      await page.mouse.move(...(await placeIn(page, "cpu", 0.01)));
      await eventually(text(page, "#chart-gpu .legend li"), /^\s*GPU 0 0%$/);
      assert.match(await text(page, ".phases .legend")(), /load data 4m 00s/);
      await page.mouse.move(...(await placeIn(page, "cpu", 0.25)));
      await page.mouse.down();
      await page.mouse.move(...(await placeIn(page, "cpu", 0.5)));
      await page.mouse.up();
      await eventually(text(page, ".range"), /^28m \d+s to 5[67]m/);
      assert.deepEqual(await page.locator(".phase", { hasText: "epoch" }).count(), 2);
      await page.mouse.dblclick(...(await placeIn(page, "cpu", 0.5)));
      await eventually(text(page, ".range"), /^0 to 1h 54m$/);
    }),
  );

  await suite.test("a keyboard does the same", () =>
    visit("gpu.html", {}, async (page) => {
      const layer = page.locator("#chart-gpu .time-layer");
      await layer.press("Shift+ArrowRight");
      await eventually(() => layer.getAttribute("aria-valuetext"), /^at 11m 24s GPU 0 9\d%/);
      await layer.press("+");
      await eventually(text(page, ".range"), /^5m 42s to 1h 2m 42s$/);
      await layer.press("Escape");
      await eventually(text(page, ".range"), /^0 to/);
      await page.locator("#chart-gpu summary").press("Enter");
      assert.match(await text(page, "#chart-gpu details p")(), /share of time/);
    }),
  );

  await suite.test("a line can be hidden", () =>
    visit("gpu.html", {}, async (page) => {
      assert.ok(await isInkedAt(page, "gpu", 0.3));
      await page.locator("#chart-gpu").getByRole("button", { name: "GPU 0" }).click();
      await eventually(async () => String(await isInkedAt(page, "gpu", 0.3)), /false/);
    }),
  );

  await suite.test("a request is copied", () =>
    visit("gpu.html", { permissions: ["clipboard-read", "clipboard-write"] }, async (page) => {
      await page.getByTitle("Copy for slurm").click();
      await eventually(() => page.evaluate(() => navigator.clipboard.readText()), /^#SBATCH .* --gres=gpu:1$/);
    }),
  );

  await suite.test("faults get a banner, gaps stay gaps, and one second's peak survives", () =>
    visit("disaster.html", {}, async (page) => {
      assert.match(await page.getByRole("alert").innerText(), /XID 79[\s\S]*lack of memory/);
      assert.deepEqual([await isInkedAt(page, "gpu", 0.3), await isInkedAt(page, "gpu", 0.55)], [true, false]);
      assert.match(await text(page, "#chart-memory .legend")(), /peak 170 GiB/);
    }),
  );

  await suite.test("names stay text, with or without scripts", async () => {
    for (const javaScriptEnabled of [true, false]) {
      await visit("disaster.html", { javaScriptEnabled }, async (page) => {
        assert.match(await page.title(), /^<\/script><img/);
        assert.match(await page.locator(javaScriptEnabled ? "h1" : "pre").textContent(), /<\/script><img/);
        assert.equal(await page.locator("img").count(), 0);
      });
    }
  });

  await suite.test("paper is light, whatever the screen is", () =>
    visit("gpu.html", {}, async (page) => {
      await page.getByRole("button", { name: "Dark theme" }).click();
      const theme = () => page.locator("html").getAttribute("data-theme");
      await eventually(theme, /dark/);
      await page.evaluate(() =>
        addEventListener("beforeprint", () => {
          window.printed = document.documentElement.dataset.theme;
        }),
      );
      assert.ok((await page.pdf()).length > 20_000);
      assert.equal(await page.evaluate(() => window.printed), "light");
      assert.equal(await theme(), "dark");
    }),
  );

  await suite.test("a comparison names the phase and overlays the curves", () =>
    visit("comparison.html", {}, async (page) => {
      assert.match(await text(page, ".lead")(), /Duration went from .* The phase build \/ compile went/);
      assert.match(await text(page, "#chart-cpu .legend")(), /before[\s\S]*after/);
      assert.equal(await page.locator(".phases").count(), 2);
    }),
  );

  await suite.test("a week on eight GPUs stays under 2 MB", async () => {
    shell("scenes . week && runmeter report week.runmeter -o week.html");
    assert.ok(sizeOf("week.html") < 2_000_000);
    await visit("week.html", {}, async (page) => {
      assert.equal((await text(page, "#chart-gpu .legend")()).match(/peak 100%/g).length, 8);
    });
  });
});
