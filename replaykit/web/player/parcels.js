/** Finds a parcel in the page, or in a site's folder, and unpacks it. */

import { unpack } from "./msgpack.js";
import { PageError } from "./notice.js";

/** @param {Parcel} name @returns {Promise<any>} */
export async function load(name) {
  const folder = document.body.dataset.folder;
  const text = folder
    ? await fromScript(`${folder}${name}.js`)
    : document.getElementById(`parcel-${name}`)?.textContent;
  try {
    const stream = new DecompressionStream("deflate");
    const [buffer] = await Promise.all([new Response(stream.readable).arrayBuffer(), feed(stream, text ?? "")]);
    return unpack(new Uint8Array(buffer));
  } catch {
    throw new PageError("This page's data is damaged. Ask for the file again.");
  }
}

/** @param {Parcel} name @param {string} type */
export async function loadBlob(name, type) {
  return new Blob([await load(name)], { type });
}

/** @param {DecompressionStream} stream @param {string} text */
async function feed(stream, text) {
  const words = new Uint32Array((text.length - 1) / 5);
  for (let word = 0; word < words.length; word++) {
    for (let place = 5 * word + 5; place > 5 * word; place--) {
      // The digits are the characters from "(" on, but for "<" and the backslash.
      const code = text.charCodeAt(place);
      words[word] = 85 * words[word] + code - 40 - Number(code > 60) - Number(code > 92);
    }
  }
  const bytes = new Uint8Array(words.buffer, 0, words.byteLength - Number(text[0]));
  const writer = stream.writable.getWriter();
  await Promise.all([writer.write(bytes), writer.close()]);
}

/** @param {string} address @returns {Promise<string | undefined>} */
function fromScript(address) {
  const script = document.createElement("script");
  script.src = address;
  const loading = new Promise((resolve, reject) => {
    script.onload = () => resolve(script.dataset.parcel);
    script.onerror = () => reject(new PageError(`This page needs ${address}, which could not be loaded.`));
  });
  document.head.append(script);
  return loading.finally(() => script.remove());
}

/** Returns a function that keeps its results for the latest few keys.
 * @template Key, Value @param {number} most @param {(key: Key) => Value} make @returns {(key: Key) => Value} */
export function cached(most, make) {
  /** @type {Map<Key, Value>} */
  const kept = new Map();
  return (key) => {
    const value = kept.get(key) ?? make(key);
    kept.delete(key);
    kept.set(key, value);
    for (const oldest of kept.keys()) {
      if (kept.size <= most) break;
      kept.delete(oldest);
    }
    return value;
  };
}
