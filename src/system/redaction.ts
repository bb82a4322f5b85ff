const AUTH_CODE = /(?<=\/|%2F)[\w-]{11}(?:=|%3D)/gi;
/** VM service fields in which a secret would be base64: kernels, and the program's output. */
const ENCODED_FIELD = /("(?:bytes|kernelBytes|fileContents)":\s*")[^"]*/g;
/** The VM truncates this field, so it may hold only a prefix of a secret. The id of an integer has its value. */
const VALUE_FIELD = /("valueAsString":\s*"|"objects\\?\/int-)[^"\\]*(?:\\.[^"\\]*)*/g;
/** Also covers a definition that is logged before it is registered, as in an argument error. */
const DEFINE_ARGUMENT = /((?<![\w-])(?:-D ?|--(?:dart-)?define[= ])[^\s=]+=)\S+/g;
/** A shorter secret matches only as a whole word, since it occurs in most lines by chance. */
const MIN_SUBSTRING_LENGTH = 4;
const PLACEHOLDER = "<redacted>";

const secrets = new Set<string>();
let secretPattern: RegExp | undefined;

/** Hides `value` in all later log lines: literally, JSON-escaped, percent-encoded, and line by line. */
export function registerSecret(value: string): void {
  for (const text of [value, ...value.split(/[\r\n]+/)]) if (text.trim()) secrets.add(text.trim());
  secretPattern = undefined;
}

/** The auth code in a VM service URI grants code execution in the program. */
export function redactAuthCodes(text: string): string {
  return text.replace(AUTH_CODE, "<auth code>");
}

/** Returns `text` without auth codes and registered secrets. */
export function redactSecrets(text: string): string {
  return redactValues(text.replace(ENCODED_FIELD, `$1${PLACEHOLDER}`)).replace(
    DEFINE_ARGUMENT,
    `$1${PLACEHOLDER}`,
  );
}

function redactValues(text: string): string {
  if (secrets.size === 0) return redactAuthCodes(text);
  // One pass, longest first, so that no replacement splits another secret.
  const createPatterns = (): string[] => [...secrets].sort((a, b) => b.length - a.length).map(createPattern);
  secretPattern ??= new RegExp([`(${AUTH_CODE.source})`, ...createPatterns()].join("|"), "gi");
  return text
    .replace(VALUE_FIELD, `$1${PLACEHOLDER}`)
    .replace(secretPattern, (_match, authCode?: string) => (authCode ? "<auth code>" : PLACEHOLDER));
}

function createPattern(secret: string): string {
  const pattern = secret.replace(/[^a-z\d]/giu, (character) => {
    const codeUnits = character.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
    const literal = codeUnits.map((hex) => `\\u${hex}`).join("");
    const shortEscape = /^"\\([bfnrt])"$/.exec(JSON.stringify(character))?.[1];
    // JSON inside a JSON string doubles each backslash.
    const forms = [
      `\\\\{0,3}${literal}`,
      codeUnits.map((hex) => `\\\\{1,2}u${hex}`).join(""),
      Buffer.from(character).toString("hex").replace(/../g, "%$&"),
      ...(shortEscape ? [`\\\\{1,2}${shortEscape}`] : []),
    ];
    return `(?:${forms.join("|")})`;
  });
  return secret.length < MIN_SUBSTRING_LENGTH ? `(?<!(?<!\\\\)[a-z\\d])${pattern}(?![a-z\\d])` : pattern;
}
