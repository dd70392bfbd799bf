// What is on the screen is in the address, after the #, so it survives a
// reload and the back button, and needs no routes on the server.

/** @typedef {Record<string, string | undefined>} Parameters */

export function current() {
  const [, page, query] = /^#?\/?([^?]*)\??(.*)/s.exec(location.hash) ?? [];
  return { page: page || "run", parameters: /** @type {Parameters} */ (Object.fromEntries(new URLSearchParams(query))) };
}

/**
 * @param {string} page
 * @param {Parameters} [parameters]
 */
export function href(page, parameters = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value) query.set(name, value);
  return `#/${page}${query.size ? "?" : ""}${query}`;
}

/**
 * Goes to a page, or opens it afresh if it is the one shown.
 * @param {string} page
 * @param {Parameters} [parameters]
 */
export function go(page, parameters) {
  history.pushState(null, "", href(page, parameters));
  reopen();
}

export function reopen() {
  dispatchEvent(new Event("hashchange"));
}

/**
 * Notes in the address what the page already shows.
 * @param {Parameters} changes
 */
export function note(changes) {
  const { page, parameters } = current();
  history.replaceState(null, "", href(page, { ...parameters, ...changes }));
}
