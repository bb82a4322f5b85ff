/** Keeps the last item for each key, at the index where that key first occurs. */
export function deduplicateByKey<T>(items: T[], getKey: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [getKey(item), item])).values()];
}
