// usage: client-v2.mjs URL legacy|auto
// Lists and calls with the TypeScript client 2.x, and prints what it got.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

const [url, mode] = process.argv.slice(2);
const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
await client.connect(new StreamableHTTPClientTransport(new URL(url)));
const { tools } = await client.listTools();
const result = await client.callTool({ name: 'get_greeting', arguments: { name: 'Ada' } });
console.log(client.getNegotiatedProtocolVersion(), ...tools.map((tool) => tool.name), result.structuredContent.text);
await client.close();
