/** @typedef {{type: "file", name: string, data: string}} Upload */

/**
 * Reads a file of the user's as the content part that the server takes.
 * @param {File} file
 * @returns {Promise<Upload>}
 */
export const upload = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ type: "file", name: file.name, data: String(reader.result) });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`, { cause: reader.error }));
    reader.readAsDataURL(file);
  });
