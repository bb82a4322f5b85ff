import { crc32 } from "node:zlib";
import { getOrCompute } from "../../syntax/memoize.ts";
import type { ConstantSummary, KernelComponent } from "./component.ts";
import type { DartType, FunctionType } from "./dart-type.ts";
import {
  CONSTANT_LAYOUTS,
  createNodeLayouts,
  LOOP_TAGS,
  SUPER_TAGS,
  SWITCH_TAGS,
  SUSPENDING_TAGS,
  type Layouts,
} from "./node-layouts.ts";
import { TypeReader } from "./type-reader.ts";

/** Starts the id of a reference that the VM resolves by name at run time. */
export const DYNAMIC_PREFIX = "dynamic::";
/** Starts the id of a second reference to each member that is accessed through `super`. */
export const SUPER_PREFIX = "super::";
/** The id of a reference that each `switch` adds. */
export const SWITCH_ID = "switch";
const ENUM_FIELD_PREFIX = "dart:core::_Enum::@fields::";
const REQUIRED_FLAG = 1 << 6;
const SYNC_MARKER = 0;
const ASYNC_MARKER = 2;

/** A use of a class or a member outside the SDK. */
export interface Reference {
  id: string;
  isTearOff: boolean;
  /** A call that has passed this source offset does not execute the reference again. It is infinite in a loop. */
  lastOffset: number;
}

/** A member or a closure: the code of one function in the VM. */
export interface CodeUnit {
  /** The source offset at which it ends, which the VM reports too. */
  endOffset: number;
  /** Including those of its closures. */
  references: Reference[];
  /** Present if it can suspend. Every suspended call has passed this source offset. */
  suspendOffset?: number;
}

export interface Signature {
  type: FunctionType;
  /** The source offsets of the names of the positional parameters. */
  parameterOffsets: number[];
}

/** Returns the id by which code references any constant instance of a class, or one value of an enum. */
export function getConstantId(classId: string, valueName = ""): string {
  return `${classId}::@constants::${valueName}`;
}

const layoutCache = new Map<number, Layouts>();

/** Reads code, and records what it references. */
export class CodeReader extends TypeReader {
  /** By the letters of `Layouts`. */
  private static readonly fieldReaders: Record<string, (reader: CodeReader) => unknown> = {
    b: (reader) => reader.updateHash(reader.readByte()),
    u: (reader) => reader.readVarint(),
    V: (reader) => reader.updateHash(reader.readVarint()),
    d: (reader) => reader.updateHash(reader.bytes.readDoubleBE((reader.offset += 8) - 8)),
    o: (reader) => (reader.maxOffset = Math.max(reader.maxOffset, reader.readSourceOffset())),
    s: (reader) =>
      reader.updateHash(reader.isInConstant ? reader.readStringReference() : reader.readVarint()),
    n: (reader) => reader.readName(),
    e: (reader) => reader.readNode(reader.layouts),
    S: (reader) => reader.readNode(reader.layouts),
    t: (reader) => reader.readType(),
    v: (reader) => reader.readVariable(),
    a: (reader) => reader.readFields("u*t*e*(se)"),
    P: (reader) => reader.readTypeParameters(),
    c: (reader) => (reader.isRecording ? reader.readConstant() : reader.readVarint()),
    f: (reader) => reader.closures.push(reader.readFunction()),
    k: (reader) =>
      reader.pendingUses.push({
        id: getConstantId((reader.constantClassId = reader.readClassId())),
        isTearOff: false,
      }),
    F: (reader) => reader.readConstantField(),
    m: (reader) => reader.readUse(false),
    M: (reader) => reader.readUse(true),
    D: (reader) => reader.pendingUses.push({ id: DYNAMIC_PREFIX + reader.readName(), isTearOff: true }),
  };

  readonly references: Reference[] = [];
  readonly closures: CodeUnit[] = [];
  /** A hash of the constants that it has read. The compiler inlines them. */
  constantHash = 0;
  readonly layouts: Layouts;
  private readonly isRecording: boolean;
  /** In a constant, `constantHash` covers every value. */
  private isInConstant = false;
  private constantClassId = "";
  /** The members that the nodes in progress use. A use executes after the operands of its node. */
  private readonly pendingUses: Omit<Reference, "lastOffset">[] = [];
  private loopDepth = 0;
  private maxOffset = -1;
  private suspendOffset: number | undefined;

  /** Unless `isRecording`, it only skips code, which is several times faster. */
  constructor(component: KernelComponent, offset: number, isRecording = false) {
    super(component, offset);
    this.isRecording = isRecording;
    this.layouts = getOrCompute(layoutCache, component.formatVersion, createNodeLayouts);
  }

  skipAnnotations(): void {
    const [referenceCount, constantHash] = [this.references.length, this.constantHash];
    this.readFields("*e");
    this.references.length = referenceCount;
    this.constantHash = constantHash;
  }

  /** Reads a function up to its return type. */
  readSignature(): Signature & { endOffset: number; asyncMarker: number } {
    this.readFields("bu");
    const [endOffset, asyncMarker] = [this.readSourceOffset(), this.readByte()];
    this.readByte(); // declared async marker
    const bounds = this.readTypeParameters().map(({ bound }) => bound);
    this.readVarint(); // parameter count
    const requiredCount = this.readVarint();
    const parameters = this.readList(() => this.readVariable());
    const named = this.readList(() => this.readVariable())
      .map(({ name, type, isRequired }) => ({ name, type, isRequired }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
    const [positional, returnType] = [parameters.map(({ type }) => type), this.readType()];
    return {
      type: { kind: "function", bounds, requiredCount, positional, named, returnType, isNullable: false },
      parameterOffsets: parameters.map(({ offset }) => offset),
      endOffset,
      asyncMarker,
    };
  }

  readFunction(): CodeUnit {
    const { loopDepth, suspendOffset: outerSuspendOffset } = this;
    const firstIndex = this.references.length;
    this.loopDepth = 0;
    this.suspendOffset = undefined;
    const { endOffset, asyncMarker } = this.readSignature();
    this.readFields("?t?(u?*t?s)?S");
    const references = this.references.slice(firstIndex);
    // A generator is suspended before its first statement.
    const suspendOffset = asyncMarker === ASYNC_MARKER ? this.getSuspendOffset() : 0;
    if (loopDepth > 0)
      for (const [index, reference] of references.entries())
        this.references[firstIndex + index] = { ...reference, lastOffset: Infinity };
    this.loopDepth = loopDepth;
    this.suspendOffset = outerSuspendOffset;
    return { endOffset, references, suspendOffset: asyncMarker === SYNC_MARKER ? undefined : suspendOffset };
  }

  /** Reads the fields that `layout` describes, in the notation of `Layouts`. */
  readFields(layout: string): void {
    for (let index = 0; index < layout.length;) index = this.readField(layout, index);
  }

  protected readClassId(): string {
    const id = this.readId();
    this.updateHash(id);
    // The VM resolves a type when it compiles a function, which it does again after each reload.
    if (this.isRecording && !id.startsWith("dart:"))
      this.references.push({ id, isTearOff: false, lastOffset: Infinity });
    return id;
  }

  private getSuspendOffset(): number | undefined {
    return this.suspendOffset;
  }

  /** Reads the field at `index` of `layout`, and returns the index of the next. */
  private readField(layout: string, index: number): number {
    const field = layout.charAt(index);
    if (field !== "?" && field !== "*" && field !== "(") {
      CodeReader.fieldReaders[field]?.(this);
      return index + 1;
    }
    if (field === "(") {
      let next = index + 1;
      while (layout[next] !== ")") next = this.readField(layout, next);
      return next + 1;
    }
    for (let count = field === "?" ? this.readByte() : this.readVarint(); count > 0; count--)
      this.readField(layout, index + 1);
    return skipField(layout, index + 1);
  }

  readUse(isTearOff: boolean): void {
    const reference = this.readVarint();
    const id = this.isRecording ? this.component.getId(reference) : "";
    this.updateHash(id);
    if (id && !id.startsWith("dart:")) this.pendingUses.push({ id, isTearOff });
  }

  private readNode(layouts: Layouts): void {
    const tag = this.readByte();
    const layout = layouts.get(tag);
    if (layout === undefined)
      throw new Error(`The kernel has the unknown tag ${tag} at offset ${this.offset - 1}.`);
    const pendingCount = this.pendingUses.length;
    const isLoop = LOOP_TAGS.has(tag);
    this.updateHash(tag);
    if (isLoop) this.loopDepth++;
    this.readFields(layout);
    if (isLoop) this.loopDepth--;
    if (SUSPENDING_TAGS.has(tag)) this.suspendOffset ??= this.maxOffset + 1;
    const superId = SUPER_TAGS.has(tag) ? this.pendingUses[pendingCount]?.id : undefined;
    if (superId) this.pendingUses.push({ id: SUPER_PREFIX + superId, isTearOff: false });
    if (SWITCH_TAGS.has(tag) && this.isRecording) this.pendingUses.push({ id: SWITCH_ID, isTearOff: false });
    if (this.pendingUses.length === pendingCount) return;
    const lastOffset = this.loopDepth > 0 ? Infinity : this.maxOffset;
    for (const use of this.pendingUses.splice(pendingCount)) this.references.push({ ...use, lastOffset });
  }

  private readVariable(): { offset: number; isRequired: boolean; name: string; type: DartType } {
    const offset = this.readSourceOffset();
    this.readVarint(); // offset of `=`
    this.skipAnnotations();
    const isRequired = (this.readVarint() & REQUIRED_FLAG) !== 0;
    const variable = { offset, isRequired, name: this.readStringReference(), type: this.readType() };
    this.readFields("?e");
    return variable;
  }

  readConstantField(): void {
    const { component } = this;
    const id = this.readId();
    // The index of an enum value changes with its neighbours, and the VM updates it in existing objects.
    if (id === `${ENUM_FIELD_PREFIX}index`) this.readVarint();
    else if (id === `${ENUM_FIELD_PREFIX}dart:core::_name`) {
      const name = new CodeReader(
        component,
        component.getConstantOffset(this.readVarint()) + 1,
      ).readStringReference();
      this.updateHash(name);
      this.pendingUses.push({ id: getConstantId(this.constantClassId, name), isTearOff: false });
    } else this.readConstant();
  }

  private readConstant(): void {
    const { component } = this;
    const { hash, ids } = getOrCompute(component.constants, this.readVarint(), (index): ConstantSummary => {
      const reader = new CodeReader(component, component.getConstantOffset(index), true);
      reader.isInConstant = true;
      reader.readNode(CONSTANT_LAYOUTS);
      return { hash: reader.constantHash, ids: [...new Set(reader.references.map(({ id }) => id))] };
    });
    this.constantHash = crc32(`${hash} `, this.constantHash);
    for (const id of ids) this.pendingUses.push({ id, isTearOff: true });
  }

  private updateHash(value: string | number): void {
    if (this.isInConstant) this.constantHash = crc32(`${value} `, this.constantHash);
  }
}

/** Returns the index after the field at `index` of `layout`. */
function skipField(layout: string, index: number): number {
  if (layout[index] === "?" || layout[index] === "*") return skipField(layout, index + 1);
  if (layout[index] !== "(") return index + 1;
  let next = index + 1;
  while (layout[next] !== ")") next = skipField(layout, next);
  return next + 1;
}
