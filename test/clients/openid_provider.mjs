// A real OpenID provider on loopback. It signs two users in with the authorization code
// flow, prints their tokens as one line of JSON, and serves until its input closes.
import assert from "node:assert/strict";
import { createHash, generateKeyPairSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import process from "node:process";

import Provider from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
const audience = "https://shop.example.com";
const app = { client_id: "app", redirect_uri: `${issuer}/done` };

const provider = new Provider(issuer, {
  clients: [{ client_id: app.client_id, redirect_uris: [app.redirect_uri], token_endpoint_auth_method: "none" }],
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  cookies: { keys: [randomBytes(16).toString("hex")] },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
  extraTokenClaims: (_, token) => ({ greeting: `dear ${"accountId" in token ? token.accountId : ""}` }),
  features: {
    resourceIndicators: {
      defaultResource: () => audience,
      useGrantedResource: () => true,
      getResourceServerInfo: () => ({ scope: "chat", audience, accessTokenFormat: "jwt" }),
    },
  },
});
server.on("request", provider.callback());

/**
 * Does what a browser and its user would.
 * @param {string} login
 * @returns {Promise<{access_token: string, id_token: string}>}
 */
async function signIn(login) {
  /** @type {Map<string, string>} */
  const cookies = new Map();
  const verifier = randomBytes(32).toString("base64url");
  const challenge = { code_challenge: createHash("sha256").update(verifier).digest("base64url"), code_challenge_method: "S256" };
  const prompts = ["login", "consent"];
  let url = new URL(`/auth?${new URLSearchParams({ ...app, ...challenge, response_type: "code", scope: "openid chat" })}`, issuer);
  while (url.pathname !== "/done") {
    const form = url.pathname.startsWith("/interaction/") && { method: "POST", body: new URLSearchParams({ prompt: prompts.shift() ?? "", login }) };
    const response = await fetch(url, { ...form, redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    url = new URL(response.headers.get("location") ?? assert.fail(await response.text()), issuer);
  }
  const code = url.searchParams.get("code") ?? assert.fail(url.search);
  const body = new URLSearchParams({ ...app, code, code_verifier: verifier, grant_type: "authorization_code" });
  return /** @type {any} */ (await (await fetch(`${issuer}/token`, { method: "POST", body })).json());
}

const [ann, bo] = [await signIn("ann"), await signIn("bo")];
console.log(JSON.stringify({ issuer, audience, ann: ann.access_token, bo: bo.access_token, id: ann.id_token }));
await once(process.stdin.resume(), "end");
process.exit(0);
