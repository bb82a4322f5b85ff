interface Cache<K, V> {
  has(key: K): boolean;
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** `Map.prototype.getOrInsertComputed`, which Node 22 lacks. */
export function getOrCompute<K, V>(cache: Cache<K, V>, key: K, compute: (key: K) => V): V {
  if (!cache.has(key)) cache.set(key, compute(key));
  return cache.get(key) as V;
}
