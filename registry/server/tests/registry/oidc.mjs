// An identity provider on a free port, whose URL it prints. It ends with its standard input.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [modules, registry] = process.argv.slice(2);
const entry = createRequire(`${modules}/`).resolve("oidc-provider");
const { default: Provider } = await import(pathToFileURL(entry));
const claims = { groups: ["people", "platform"], org: "acme" };
const server = createServer();
await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
const base = `http://127.0.0.1:${server.address().port}`;

let keys, provider;
const make = (issuer) =>
  new Provider(issuer, {
    jwks: { keys },
    clients: [
      { client_id: "robot", client_secret: "robot", grant_types: ["client_credentials"], response_types: [] },
      { client_id: "toolwright", client_secret: "a secret", redirect_uris: [`${registry}/sign-in/callback`] },
    ],
    claims: { openid: ["sub", ...Object.keys(claims)] },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...claims }) }),
    extraTokenClaims: () => claims,
    features: {
      clientCredentials: { enabled: true },
      resourceIndicators: {
        // `urn:AUDIENCE:ALGORITHM`.
        getResourceServerInfo(_, resource) {
          const [, audience, alg] = resource.split(":");
          const key = alg === "HS256" ? Buffer.from(keys[0].n) : undefined;
          return { scope: "", audience, accessTokenFormat: "jwt", jwt: { sign: { alg, key } } };
        },
      },
    },
  }).callback();
function rotate() {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  keys = [{ ...privateKey.export({ format: "jwk" }), kid: randomUUID(), alg: "RS256" }];
  provider = make(base);
}
rotate();
server.on("request", (request, response) => {
  if (request.url === "/rotate") return rotate(), response.end();
  // Another issuer with the same key, as a provider's tenants may be.
  (request.url.endsWith("?other") ? make(`${base}/other`) : provider)(request, response);
});
console.log(base);
process.stdin.on("end", () => process.exit()).resume();
