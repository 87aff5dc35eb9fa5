// usage: progress.mjs URL v1|legacy|auto TIMEOUT_MS
// Makes a slow call twice, with and without progress resetting the timeout, and prints
// the first progress message and the end of each. legacy and auto are modes of the client 2.x.
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

const [url, mode, timeout] = process.argv.slice(2);
const info = { name: 'test', version: '1' };
const isV1 = mode === 'v1';
const client = isV1 ? new ClientV1(info) : new Client(info, { versionNegotiation: { mode } });
await client.connect(new (isV1 ? TransportV1 : StreamableHTTPClientTransport)(new URL(url)));
for (const resetTimeoutOnProgress of [true, false]) {
  let first;
  const params = { name: 'get_greeting', arguments: { name: 'Ada' } };
  const options = { timeout: Number(timeout), resetTimeoutOnProgress, onprogress: ({ message }) => (first ??= message) };
  const end = await (isV1 ? client.callTool(params, undefined, options) : client.callTool(params, options)).then(
    (result) => result.structuredContent.text,
    (error) => error.message.replace(/^MCP error \S+ /, ''),
  );
  console.log(`${first}: ${end}`);
}
await client.close();
