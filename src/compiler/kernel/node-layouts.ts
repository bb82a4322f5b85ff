/**
 * The fields of each kind of node, by tag, with one letter for each field:
 *
 * b  byte               u  unsigned integer      d  double
 * o  source offset      s  string                n  member name
 * e  expression         S  statement             t  type
 * v  variable           a  arguments             P  type parameters
 * c  constant           f  nested function       k  class of a constant
 * m  member that is used                         M  member that is torn off
 * D  member name that is looked up at run time   F  field of a constant, and its value
 * V  unsigned integer that is part of a value
 *
 * `?` makes the next field optional, `*` makes it a list, and parentheses group fields.
 */
export type Layouts = ReadonlyMap<number, string>;

/** Format 128 added the receiver of `super` expressions, and format 129 the id of local functions. */
const RECEIVER_FORMAT_VERSION = 128;
const FUNCTION_ID_FORMAT_VERSION = 129;

export const SUSPENDING_TAGS = new Set([51, 77, 80]);
/** A `switch` statement, and the labelled block to which the compiler lowers a `switch` with patterns. */
export const SWITCH_TAGS = new Set([65, 71]);
export const SUPER_TAGS = new Set([22, 23, 24, 25, 28, 29]);
export const LOOP_TAGS = new Set([67, 68, 69, 70, 80]);
/** Strings, numbers, booleans and null. The VM stores such an initializer when it loads a static variable. */
export const LITERAL_TAGS = new Set([39, 40, 41, 42, 43, 55, 56, 57, ...listTags(240)]);

export const CONSTANT_LAYOUTS: Layouts = new Map([
  [0, ""],
  [1, "b"],
  [2, "e"],
  [3, "d"],
  [4, "s"],
  [5, "us"],
  [6, "tt*(cc)"],
  [7, "t*c"],
  [8, "k*t*F"],
  [9, "c*t"],
  [10, "M"],
  [11, "t"],
  [12, "e"],
  [13, "t*c"],
  [14, "PM*t"],
  [15, "M"],
  [16, "M"],
  [17, "*c*(sc)t"],
]);

/** Returns the layouts of the initializers, expressions and statements that remain after the VM's transformations. */
export function createNodeLayouts(formatVersion: number): Layouts {
  const receiver = formatVersion >= RECEIVER_FORMAT_VERSION ? "e" : "";
  const functionId = formatVersion >= FUNCTION_ID_FORMAT_VERSION ? "u" : "";
  const tagsByLayout: [layout: string, ...tags: number[]][] = [
    ["", 63],
    ["u", 41, 42, 43, 46, 47, ...listTags(240)],
    ["uu", 13, 14, 66, 72, ...listTags(224)],
    ["uV", 55, 56],
    ["us", 39, 44, 57],
    ["ud", 40],
    ["ue", 15, 33, 117, 126],
    ["uue", ...listTags(232)],
    ["ut", 45],
    ["us?e", 19],
    ["uuu?t", 20],
    ["uuue", 21],
    ["ubme", 8],
    ["ubma", 9],
    ["uma", 10],
    ["uv", 11],
    ["uS", 12, 65],
    ["oeetmu", 16],
    ["oM", 17, 60, 84],
    ["om", 26],
    ["ome", 27],
    ["oma", 18, 30, 31, 32],
    [`o${receiver}nMu`, 22, 24],
    [`o${receiver}nemu`, 23, 25],
    [`o${receiver}namu`, 28, 29],
    ["boentmu", 118],
    ["boenemu", 119],
    ["boentMu", 121],
    ["bboenatmu", 89, 120],
    ["boeD", 122],
    ["boeDe", 123],
    ["bboeDa", 124],
    ["boeat", 125],
    ["ouuat", 127],
    ["uetu", 101],
    ["uets", 102],
    ["uPe*t", 83],
    ["oue", 153],
    ["uebe", 34],
    ["ueee?t", 35],
    ["u*e", 36],
    ["uet", 37],
    ["ubet", 38],
    ["ube", 48, 77],
    ["ut*e", 49, 58, 109, 110, 111, 112],
    ["utt*e", 113],
    ["utt*(ee)", 50, 59],
    ["u*e*(se)t", 104, 105],
    ["oe?t", 51],
    [`u${functionId}f`, 52],
    [`uv${functionId}f`, 79],
    ["uve", 53],
    ["u*Se", 82],
    ["ue*t", 54],
    ["uue", 116],
    ["otc", 106],
    ["uutc", 108],
    ["e", 61],
    ["uu*S", 62],
    ["*S", 81],
    ["euu?e", 64],
    ["ueS", 67],
    ["uSe", 68],
    ["u*v?e*eS", 69],
    ["uuveS", 70, 80],
    ["ube?t*(u*(ue)bS)", 71],
    ["ueSS", 73],
    ["u?e", 74],
    ["uSb*(ut?v?vS)", 75],
    ["uSS", 76],
    ["v", 78],
  ];
  return new Map(tagsByLayout.flatMap(([layout, ...tags]) => tags.map((tag) => [tag, layout] as const)));
}

/** A specialized tag has a payload in its three low bits. */
function listTags(first: number): number[] {
  return Array.from({ length: 8 }, (_, payload) => first + payload);
}
