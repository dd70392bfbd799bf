/**
 * Returns a function that does work, once more if it is called meanwhile, and ignores its failure.
 * @param {() => Promise<unknown>} work
 */
export function coalesced(work) {
  let calls = 0;
  return async () => {
    if (calls++ > 0) return;
    while (calls > 0) {
      calls = 1;
      await work().catch(() => {});
      calls--;
    }
  };
}
