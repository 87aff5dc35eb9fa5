// usage: client-v1.mjs URL
// Lists and calls with the TypeScript SDK 1.x, and prints what it got.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

const transport = new StreamableHTTPClientTransport(new URL(process.argv[2]));
const client = new Client({ name: 'test', version: '1' });
await client.connect(transport);
const { tools } = await client.listTools();
const result = await client.callTool({ name: 'get_greeting', arguments: { name: 'Ada' } });
console.log(transport.protocolVersion, ...tools.map((tool) => tool.name), result.structuredContent.text);
await client.close();
