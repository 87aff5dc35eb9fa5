// usage: browse.mjs CHROMIUM ORIGIN scripts|no-scripts STEP...
// Takes the steps in a new Chromium, and prints the page's text after each.
// A step is "open URL", "click SELECTOR", "fill NAME TEXT" or "await TEXT". Fails if
// a page of ORIGIN loads anything, or logs anything, as it does on a CSP violation.
import { chromium } from 'playwright-core';

const [executablePath, origin, scripts, ...steps] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server', '--disable-quic', '--disable-gpu'],
});
const page = await browser.newPage({ javaScriptEnabled: scripts === 'scripts' });

function complain(problem) {
  if (!page.url().startsWith(`${origin}/`)) return;
  console.error(`${page.url()} ${problem}`);
  process.exitCode = 1;
}
page.on('request', (request) => request.isNavigationRequest() || complain(`loads ${request.url()}`));
page.on('console', (message) => complain(`logs: ${message.text()}`));

const verbs = {
  open: (address) => page.goto(address),
  click: (selector) => page.click(selector),
  fill: (field) => page.fill(`[name=${field.split(' ')[0]}]`, field.split(' ')[1]),
  await: (text) => page.getByText(text).waitFor(),
};
try {
  for (const step of steps) {
    const [, verb, object] = step.match(/^(\w+) (.*)$/);
    await verbs[verb](object);
    await page.waitForLoadState();
    console.log(await page.innerText('body'));
  }
} finally {
  await browser.close();
}
