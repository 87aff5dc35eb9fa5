// usage: sign-in.mjs URL v1|v2 KEY
// Signs in with a TypeScript client that knows only the URL, and calls a tool twice.
// Prints the results and the OAuth requests that the client made.
const [url, version, key] = process.argv.slice(2);
const modules = {
  v1: ['sdk/client/index.js', 'sdk/client/streamableHttp.js', 'sdk/client/auth.js'],
  v2: ['client'],
}[version];
const { Client, StreamableHTTPClientTransport, UnauthorizedError } = Object.assign(
  {},
  ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))),
);

// consent stands in for the person and their browser. It returns the callback's query.
async function consent(address) {
  const page = await fetch(address);
  const [, action, transaction] = (await page.text()).match(/action="(.*?)".*?name="transaction" value="(.*?)"/s);
  const answer = await fetch(new URL(action, address), {
    method: 'POST',
    redirect: 'manual',
    headers: { Origin: address.origin, Cookie: page.headers.getSetCookie().map((cookie) => cookie.split(';')[0]).join('; ') },
    body: new URLSearchParams({ transaction, api_key: key, decision: 'allow' }),
  });
  return new URL(answer.headers.get('Location')).searchParams;
}

const redirectUrl = 'http://127.0.0.1:7777/callback';
const saved = {};
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: 'Editor', redirect_uris: [redirectUrl], token_endpoint_auth_method: 'none' },
  redirectToAuthorization: async (address) => (saved.callback = await consent(address)),
};
for (const name of ['clientInformation', 'tokens', 'codeVerifier', 'discoveryState']) {
  authProvider[name] = () => saved[name];
  authProvider[`save${name[0].toUpperCase()}${name.slice(1)}`] = (value) => void (saved[name] = value);
}

async function loggingFetch(address, options) {
  const response = await fetch(address, options);
  const { pathname } = new URL(address);
  if (pathname.startsWith('/oauth/')) console.log(response.status, options.body.get?.('grant_type') ?? pathname);
  return response;
}

const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider, fetch: loggingFetch });
const newClient = () => new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' } });

const first = newTransport();
try {
  await newClient().connect(first);
} catch (error) {
  if (!(error instanceof UnauthorizedError)) throw error;
  await first.finishAuth(version === 'v1' ? saved.callback.get('code') : saved.callback);
}

const client = newClient();
await client.connect(newTransport());
for (let i = 0; i < 2; i++) {
  const result = await client.callTool({ name: 'op', arguments: {} });
  console.log(result.content[0].text);
}
await client.close();
