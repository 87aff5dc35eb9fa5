// usage: accept-list.mjs URL
// Prints the number of tools. Fails if the TypeScript SDK 1.x rejects the list,
// or if a pattern does not compile with the u flag, as validators compile it.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

function* patterns(value) {
  if (value === null || typeof value !== 'object') return;
  if (typeof value.pattern === 'string') yield value.pattern;
  yield* Object.keys(value.patternProperties ?? {});
  for (const child of Object.values(value)) yield* patterns(child);
}

const client = new Client({ name: 'test', version: '1' });
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2])));
const { tools } = await client.listTools();
await client.close();

for (const tool of tools) {
  for (const pattern of patterns(tool)) {
    try {
      new RegExp(pattern, 'u');
    } catch (error) {
      console.error(`${tool.name}: ${error.message}`);
      process.exitCode = 1;
    }
  }
}
console.log(tools.length);
