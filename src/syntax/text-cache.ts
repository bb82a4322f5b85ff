import { getOrCompute } from "./memoize.ts";

/** A file of a program version. The values cached for its `text` stay reachable as long as this object does. */
export interface TextFile {
  readonly text: string;
}

/** The number of texts that are retained without a `TextFile`, such as unsaved ones. */
const MAX_RECENT_TEXT_COUNT = 16;

// Each distinct text has one key object, which only `keysByFile` and `recentKeys` keep reachable.
const keysByText = new Map<string, WeakRef<TextFile>>();
const keysByFile = new WeakMap<TextFile, TextFile>();
const recentKeys = new Set<TextFile>();
const finalizer = new FinalizationRegistry<string>((text) => findKey(text) ?? keysByText.delete(text));

/** A lazily computed value for each distinct text, whether it is passed as a string or as a file. */
export class TextCache<T> {
  private readonly values = new WeakMap<TextFile, T>();
  private readonly compute: (file: TextFile) => T;

  constructor(compute: (file: TextFile) => T) {
    this.compute = compute;
  }

  get(source: string | TextFile): T {
    return getOrCompute(this.values, retainText(source), this.compute);
  }

  /** Returns the value only if it has been computed. */
  peekEntry(file: TextFile): T | undefined {
    return this.values.get(retainText(file));
  }

  delete(text: string): void {
    const key = findKey(text);
    if (key) this.values.delete(key);
  }
}

/** Retains the cached values of a file for its lifetime, or of a string while it is recent. Returns the key. */
export function retainText(source: string | TextFile): TextFile {
  if (typeof source !== "string") return getOrCompute(keysByFile, source, ({ text }) => internText(text));
  const key = internText(source);
  recentKeys.delete(key);
  recentKeys.add(key);
  if (recentKeys.size > MAX_RECENT_TEXT_COUNT) recentKeys.delete(recentKeys.values().next().value ?? key);
  return key;
}

function internText(text: string): TextFile {
  let key = findKey(text);
  if (!key) {
    keysByText.set(text, new WeakRef((key = { text })));
    finalizer.register(key, text);
  }
  return key;
}

function findKey(text: string): TextFile | undefined {
  return keysByText.get(text)?.deref();
}
