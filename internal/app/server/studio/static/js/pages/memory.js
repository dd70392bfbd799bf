// Long-term memory, by user or by any other namespace.
/** @import { Item, Page } from "../../../types" */
/** @import { Parameters } from "../lib/route.js" */
import { call, path } from "../api.js";
import { confirmLoss, dialog } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { form } from "../lib/form.js";
import { language, moment } from "../lib/format.js";
import { stringify } from "../lib/json.js";
import { href, note } from "../lib/route.js";
import { button, empty, loader, searchBox, toast } from "../lib/widgets.js";

const pageSize = 50;
const pageOfOwners = 200;

/** @param {string[]} namespace */
const nameOf = (namespace) => (namespace.length === 2 && namespace[0] === "users" ? namespace[1] : namespace.join(" / "));

/**
 * @param {Parameters} parameters
 * @returns {Page}
 */
export function memoryPage(parameters) {
  let chosen = parameters.of;
  const records = h("div", { class: "scroll" });
  const owners = h("div", { class: "scroll" });
  let limit = pageOfOwners;
  const find = searchBox("Find a user", "", () => ((limit = pageOfOwners), load()));

  /** @param {string[]} namespace */
  function choose(namespace) {
    chosen = stringify(namespace);
    note({ of: chosen });
    for (const owner of owners.querySelectorAll(/** @type {"button"} */ ("button[value]"))) owner.ariaCurrent = String(owner.value === chosen);
    fill(records, recordsView(namespace));
  }

  const load = loader(owners, async () => {
    const spaces = await findOwners(find.value.trim(), limit + 1);
    if (!records.querySelector(".sheet")) {
      const first = namespaceIn(chosen) ?? spaces[0];
      if (first) choose(first);
      else fill(records, empty("Nobody is remembered yet", h("p", {}, "An extract-memory node keeps what users say about themselves, from thread to thread.")));
    }
    if (spaces.length === 0) return h("p", { class: "hint" }, find.value ? "No user matches." : "No users yet.");
    const buttons = spaces.slice(0, limit).map((namespace) => {
      const value = stringify(namespace);
      return h("button", { value, title: nameOf(namespace), "aria-current": String(value === chosen), onclick: () => choose(namespace) }, h("span", { class: "clip" }, nameOf(namespace)));
    });
    return [...buttons, spaces.length > limit && button("Show more users", () => ((limit += pageOfOwners), load()), { kind: "chip" })];
  });
  load();
  return { element: h("div", { class: "memory" }, h("aside", { "aria-label": "Users" }, find, owners), records) };
}

/**
 * @param {string | undefined} text from the address, so it may be anything
 * @returns {string[] | undefined}
 */
function namespaceIn(text = "") {
  try {
    return JSON.parse(text).map(String);
  } catch {
    return undefined;
  }
}

/**
 * @param {string} query
 * @param {number} limit of users
 * @returns {Promise<string[][]>}
 */
async function findOwners(query, limit) {
  /** @type {[{namespace: string[]}[], {namespaces: string[][]}]} */
  const [users, { namespaces: roots }] = await Promise.all([
    call(path`GET users?limit=${limit}&query=${query}`),
    call("POST store/namespaces", { max_depth: 1, limit: 2 ** 31 }),
  ]);
  return [...users.map((user) => user.namespace), ...roots.filter(([root]) => root !== "users" && root.toLowerCase().includes(query.toLowerCase()))];
}

/** @param {string[]} namespace */
function recordsView(namespace) {
  let limit = pageSize;
  const list = h("div");
  const search = searchBox("Search memories", "", () => ((limit = pageSize), load()));
  const forgetAll = button("Forget all", () =>
    confirmLoss(`Forget everything about ${nameOf(namespace)}?`, "All of these memories and their history are erased for good. Threads keep what was said in them.", "Forget all",
      () => call("DELETE store/items", { namespace, all: true }).then(load)), { icon: "trash" });
  const load = loader(list, async () => {
    const query = search.value.trim();
    forgetAll.hidden ||= query !== ""; // above a few results it would seem to mean those
    /** @type {{items: Item[]}} */
    const { items } = await call("POST store/items/search", { namespace_prefix: namespace, query, partial: true, limit: limit + 1 });
    forgetAll.hidden = items.length === 0 || search.value.trim() !== "";
    if (items.length === 0) return query ? empty("No memory matches", h("p", {}, "Try other words.")) : empty("No memories", h("p", {}, `Nothing is remembered about ${nameOf(namespace)}.`));
    return [
      h("ul", { class: "cards", "aria-label": "Memories" }, items.slice(0, limit).map((item) => itemView(item, namespace, load))),
      items.length > limit && button("Show more", () => ((limit += pageSize), load())),
    ];
  });
  load();
  return h("div", { class: "sheet" }, h("div", { class: "heading" }, h("h1", { class: "clip" }, nameOf(namespace)), search, forgetAll), list);
}

/**
 * @param {Item} item
 * @param {string[]} within
 * @param {() => unknown} reload
 */
function itemView(item, within, reload) {
  const { namespace, key, value, score, thread_id: thread } = item;
  const text = (typeof value.text === "string" && value.text) || stringify(value.value ?? value);
  const forget = () => confirmLoss("Forget this memory?", `“${text}” and its history are erased for good.`, "Forget", async () => {
    await call("DELETE store/items", { namespace, key });
    await reload();
    toast("Forgotten.");
  });
  return h("li", {},
    h("div", { class: "grow" },
      h("p", { class: "title plain", dir: "auto", lang: language(text) }, text),
      h("p", { class: "hint" }, h("code", {}, [...namespace.slice(within.length), key].join(" / ")), " · ", moment(item.updated_at),
        score !== null && ` · score ${score.toFixed(2)}`, thread && " · ", thread && h("a", { href: href("run", { thread }) }, "its thread"))),
    typeof value.kind === "string" && h("span", { class: "badge" }, value.kind),
    button("Edit this memory", () => edit(item, reload), { icon: "edit", kind: "bare" }),
    button("Forget this memory", forget, { icon: "trash", kind: "bare" }));
}

/**
 * @param {Item} item
 * @param {() => unknown} reload
 */
function edit({ namespace, key, value, updated_at }, reload) {
  const names = [...new Set(["text", ...Object.keys(value)])].filter((name) => name in value);
  const fields = form({ properties: Object.fromEntries(names.map((name) => [name, typeof value[name] === "string" ? { type: "string" } : {}])) }, value);
  const run = async () => {
    try {
      if (fields.changed()) await call("PATCH store/items", { namespace, key, value: fields.values(), updated_at });
    } finally {
      await reload();
    }
  };
  return dialog(`Edit ${key}`, fields.elements, { label: "Save", run });
}
