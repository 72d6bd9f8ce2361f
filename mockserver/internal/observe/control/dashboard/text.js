/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

const units = [
  { name: "d", size: 864e5, least: 2 },
  { name: "h", size: 36e5, least: 1 },
  { name: "min", size: 6e4, least: 1 },
  { name: "s", size: 1e3, least: 1 },
];

/** @param {number} ms */
export function duration(ms) {
  const { name, size } = units.find((unit) => ms >= unit.size * unit.least) ?? { name: "ms", size: 1 };
  const value = Math.max(ms, 0) / size;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${name}`;
}

const clockFace = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });

/** @param {number} ms */
export const timeOfDay = (ms) => clockFace.format(ms);

/**
 * searchFor returns a test of whether a text has each word of a query, in any case. A key may be written with the
 * quotes and escapes that it has in a header.
 * @param {string} query
 * @returns {(text: string) => boolean}
 */
export function searchFor(query) {
  /** @param {string} text */
  const plain = (text) => text.toLowerCase().replace(/["\\]/g, "");
  const words = plain(query).split(/\s+/);
  return (text) => {
    const searched = plain(text);
    return words.every((word) => searched.includes(word));
  };
}
