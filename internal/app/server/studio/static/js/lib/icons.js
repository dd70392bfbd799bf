const outlines = {
  back: "M3 8a5 5 0 1 0 1.6-3.7L2.5 6.3M2.5 2.8v3.5H6",
  check: "M3 8.5 6.5 12 13 4.5",
  close: "M4 4l8 8M12 4l-8 8",
  edit: "M2.5 13.5l.8-3.2 7.6-7.6 2.4 2.4-7.6 7.6zM9.5 4.2l2.3 2.3",
  file: "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  fork: "M4 2v2.5q0 3 4 3t4-3V2M8 7.5V14",
  form: "M2.5 4.5h11M2.5 11.5h11M6 2.5v4M10 9.5v4",
  minus: "M3 8h10",
  play: "M5 3v10l8-5z",
  plus: "M8 3v10M3 8h10",
  send: "M8 13V3M3.5 7.5 8 3l4.5 4.5",
  stop: "M4.5 4.5h7v7h-7z",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M8 5.5h5.3M8 8h6M8 10.5h5.3",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
};

/** @typedef {keyof typeof outlines} IconName */

/** @param {IconName} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", "icon");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", outlines[name]);
  return svg;
}
