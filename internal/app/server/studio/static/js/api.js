// Calls to the server. Addresses are relative, so a proxy may serve the studio under any path.
import { parse, stringify } from "./lib/json.js";
import { saved } from "./lib/saved.js";

export const apiKey = saved("key", () => sessionStorage);

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * A template tag that keeps each value within its segment or parameter.
 * @param {TemplateStringsArray} parts
 * @param {...(string | number)} values
 */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/**
 * @param {string} route such as "POST threads/search"
 * @param {unknown} [body]
 * @param {AbortSignal} [signal]
 */
export async function send(route, body, signal) {
  const [method, address] = route.split(" ");
  const headers = new Headers(body ? { "Content-Type": "application/json" } : {});
  // A header holds bytes, and the server compares them with the key's UTF-8.
  if (apiKey.get()) headers.set("X-Api-Key", String.fromCharCode(...new TextEncoder().encode(apiKey.get())));
  const response = await fetch(address, { method, headers, signal, body: body ? stringify(body) : null }).catch((cause) => {
    throw new Error("The server does not answer. Is graphrun serve still running?", { cause });
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  const problem = await response.json().catch(() => null);
  throw new Refusal(response.status, problem?.message ?? `The server answered with status ${response.status}.`);
}

/**
 * @param {string} route
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
export async function call(route, body) {
  const text = await (await send(route, body)).text();
  return text ? parse(text) : null;
}

/**
 * Yields the server-sent events of a response, until it ends or breaks off.
 * @param {Response} response
 * @returns {AsyncGenerator<[name: string, data: any]>}
 */
export async function* events(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; (chunk = await reader?.read().catch(() => null)) && !chunk.done; ) {
    const frames = (rest + chunk.value).split("\n\n");
    rest = frames.pop() ?? "";
    for (const frame of frames) {
      const lines = frame.split("\n");
      const [name, data] = ["event: ", "data: "].map((label) => lines.find((line) => line.startsWith(label))?.slice(label.length));
      if (name && data) yield [name, parse(data)];
    }
  }
}
