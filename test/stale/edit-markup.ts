/** Returns both versions of a text whose edits are marked `«before→after»`. `¤` is short for `«one→two»`. */
export function parseEditMarkup(marked: string) {
  const renderVersion = (replacement: string) =>
    marked.replaceAll("¤", "«one→two»").replace(/«(.*?)→(.*?)»/gs, replacement);
  return { before: renderVersion("$1"), after: renderVersion("$2") };
}
