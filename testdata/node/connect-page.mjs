// usage: connect-page.mjs CHROMIUM URL [FOLDER]
// Uses the connect page on a desktop, on a phone, in the dark and without JavaScript, and prints what it
// found as JSON. With FOLDER it saves a screenshot of each there.
import { chromium } from 'playwright-core';

const [executablePath, url, folder] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server', '--disable-quic', '--disable-gpu'],
});
const ways = {
  desktop: { viewport: { width: 1100, height: 800 } },
  phone: { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true, deviceScaleFactor: 1.5 },
  dark: { viewport: { width: 1100, height: 800 }, colorScheme: 'dark' },
  noScripts: { javaScriptEnabled: false },
};

async function visit(name, options) {
  const page = await browser.newPage({ ...options, permissions: ['clipboard-read', 'clipboard-write'] });
  const found = { complaints: [], guides: {}, links: {}, copied: [], overflows: false };
  page.on('request', (request) => request.url() === url || found.complaints.push(`loads ${request.url()}`));
  page.on('console', (message) => found.complaints.push(`logs ${message.text()}`));
  page.on('pageerror', (error) => found.complaints.push(`throws ${error}`));
  await page.goto(url);
  if (folder) await page.screenshot({ path: `${folder}/${name}.png`, fullPage: true });

  found.text = await page.innerText('main');
  found.background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  for (const link of await page.getByRole('link', { name: 'Install in' }).all()) {
    found.links[await link.innerText()] = await link.getAttribute('href');
  }
  for (const button of await page.locator('button:visible').all()) {
    await button.click();
    await button.getByText('Copied').waitFor();
    found.copied.push(await page.evaluate(() => navigator.clipboard.readText()));
  }
  for (const tab of await page.locator('.tabs label').all()) {
    await tab.click();
    found.guides[await tab.innerText()] = await page.innerText('.guide:visible');
    found.overflows ||= await page.evaluate(() =>
      [...document.querySelectorAll('html, main, pre')].some((box) => box.scrollWidth > box.clientWidth));
  }
  await page.close();
  return found;
}

try {
  const report = {};
  for (const [name, options] of Object.entries(ways)) report[name] = await visit(name, options);
  console.log(JSON.stringify(report));
} finally {
  await browser.close();
}
