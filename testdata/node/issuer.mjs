// usage: issuer.mjs REDIRECT_URI
// Serves oidc-provider on loopback, and prints its URL. It has the public client
// "editor", takes any login, and issues JWTs for whichever resource is asked for.
import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';

const server = createServer().listen(0, '127.0.0.1');
await once(server, 'listening');
const url = `http://127.0.0.1:${server.address().port}`;

console.info = console.error; // Its notices stay off stdout.
const provider = new Provider(url, {
  clients: [{ client_id: 'editor', redirect_uris: [process.argv[2]], token_endpoint_auth_method: 'none' }],
  routes: { authorization: '/oauth/authorize', token: '/oauth/token' },
  features: {
    resourceIndicators: {
      getResourceServerInfo: (_, audience) => ({ audience, scope: 'mcp other', accessTokenFormat: 'jwt' }),
    },
  },
});
server.on('request', provider.callback());
console.log(url);
