/**
 * A setting that the browser keeps. Where it forbids that, it lasts until a reload.
 * @param {string} name
 * @param {() => Storage} [storage]
 */
export function saved(name, storage = () => localStorage) {
  const key = `graphrun.${name}`;
  let value = unlessForbidden(() => storage().getItem(key)) ?? "";
  return {
    get: () => value,
    /** @param {string} text */
    set(text) {
      value = text;
      unlessForbidden(() => storage().setItem(key, text));
    },
  };
}

/**
 * @template T
 * @param {() => T} use
 */
function unlessForbidden(use) {
  try {
    return use();
  } catch {
    return null;
  }
}
