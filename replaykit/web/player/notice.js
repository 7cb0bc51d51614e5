/** Says plainly what keeps a page from playing. */

/** Its message is fit to show to whoever opened the page. */
export class PageError extends Error {}

/** @param {string} text */
export function notice(text) {
  Object.assign(document.getElementById("notice") ?? {}, { textContent: text, hidden: false });
}

/** @param {unknown} error */
export function fail(error) {
  notice(error instanceof PageError ? error.message : `This page cannot be played here: ${error}`);
  document.body.dataset.state = "failed";
  if (!(error instanceof PageError)) reportError(error);
}
