// The files that a thread holds, and those that wait to be sent.
/** @import { StoredFile } from "../../../types" */
/** @import { Upload } from "../lib/upload.js" */
import { path, send } from "../api.js";
import { fill, h } from "../lib/dom.js";
import { upload } from "../lib/upload.js";
import { attempt, button } from "../lib/widgets.js";

// Any other type, such as SVG, could run a script under the studio's address.
const pictures = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/**
 * An address of the page's own for a file, since an element's request would lack the key.
 * @param {string} thread
 * @param {StoredFile} file
 */
async function addressOf(thread, file) {
  const bytes = await (await send(path`GET threads/${thread}/files/${file.id}`)).blob();
  return URL.createObjectURL(new Blob([bytes], { type: pictures.includes(file.media_type) ? file.media_type : "application/octet-stream" }));
}

/**
 * @param {string} thread
 * @param {StoredFile} file
 */
async function save(thread, file) {
  const href = await addressOf(thread, file);
  h("a", { href, download: file.name }).click();
  URL.revokeObjectURL(href);
}

/**
 * @param {string} thread
 * @param {StoredFile} file
 */
function preview(thread, file) {
  const picture = h("img", { alt: file.name });
  picture.addEventListener("load", () => URL.revokeObjectURL(picture.src));
  addressOf(thread, file).then((address) => (picture.src = address), () => picture.remove()); // its button reports the cause
  return picture;
}

/**
 * Shows pictures, and a button that saves each file.
 * @param {string} thread
 * @param {StoredFile[]} files
 */
export const filesView = (thread, files) =>
  h("div", { class: "files", role: "group", "aria-label": "Files" }, files.map((file) =>
    h("div", {}, pictures.includes(file.media_type) && preview(thread, file), button(file.name, () => save(thread, file), { icon: "file", kind: "chip" }))));

/** The files for the next message: a button that picks them, and a list from which a click removes one. */
export function attachments() {
  /** @type {Upload[]} */
  let chosen = [];
  const list = h("div", { class: "files", role: "group", "aria-label": "Files to send", hidden: true });
  const picker = h("input", { type: "file", multiple: true, hidden: true, "aria-label": "Files to attach" });
  picker.addEventListener("change", () => add([...(picker.files ?? [])]));

  /** @param {Upload[]} files */
  function show(files) {
    chosen = files;
    list.hidden = files.length === 0;
    fill(list, files.map((file) => button(file.name, () => remove([file]), { icon: "close", kind: "chip" })));
  }

  /** @param {File[]} files */
  function add(files) {
    picker.value = "";
    attempt(async () => {
      const read = await Promise.all(files.map(upload));
      show([...chosen, ...read]);
    });
  }

  const remove = (/** @type {Upload[]} */ files) => show(chosen.filter((file) => !files.includes(file)));
  const pick = button("Attach a file", () => picker.click(), { icon: "plus", kind: "bare" });
  return { list, pick, picker, add, remove, chosen: () => chosen };
}
