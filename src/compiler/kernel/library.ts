import { readOffsetTable } from "./binary.ts";
import { CodeReader, type CodeUnit } from "./code-reader.ts";
import type { KernelComponent } from "./component.ts";
import { createFunctionType, VOID_TYPE, type NamedType } from "./dart-type.ts";
import type { KernelClass, KernelField, KernelMember, MemberCode } from "./declarations.ts";
import { LITERAL_TAGS } from "./node-layouts.ts";

const PROCEDURE_KINDS = ["method", "getter", "setter", "method", "constructor"] as const;

/** The libraries of a program, by URI. */
export type KernelLibraries = ReadonlyMap<string, KernelLibrary>;

export interface LibraryDeclarations {
  classes: ReadonlyMap<string, KernelClass>;
  /** Including the members of its classes. */
  readonly members: ReadonlyMap<string, KernelMember>;
}

/** One compiled library. Its declarations are decoded on their first use, and code on each use. */
export class KernelLibrary {
  readonly uri: string;
  readonly path: string;
  readonly component: KernelComponent;
  private readonly bodyOffset: number;
  private readonly endOffset: number;
  private dependencies: string[] | undefined;
  private decoded: LibraryDeclarations | undefined;

  constructor(component: KernelComponent, startOffset: number, endOffset: number) {
    const reader = new CodeReader(component, startOffset);
    reader.readFields("buuuu");
    const file = component.files[reader.readVarint()];
    this.uri = file?.uri ?? "";
    this.path = file?.path ?? "";
    this.component = component;
    this.bodyOffset = reader.offset;
    this.endOffset = endOffset;
  }

  get declarations(): LibraryDeclarations {
    return (this.decoded ??= this.readDeclarations());
  }

  /** The URIs of the libraries that it imports or exports. */
  get dependencyUris(): string[] {
    return (this.dependencies ??= this.readDependencies());
  }

  /** Returns the library's file, its parts, and the files of the mixins that it applies. */
  listPaths(): string[] {
    const { bytes } = this.component;
    const classTable = readOffsetTable(bytes, readOffsetTable(bytes, this.endOffset).start);
    const reader = new CodeReader(this.component, bytes.readUInt32BE(classTable.start - 4));
    // The list omits the first file of the component.
    return [...new Set([this.path, ...reader.readList(() => reader.readPath())])];
  }

  private readDependencies(): string[] {
    const reader = new CodeReader(this.component, this.bodyOffset);
    reader.readList(() => reader.readString()); // problems
    reader.skipAnnotations();
    return reader.readList(() => {
      reader.readFields("ub*e");
      const uri = reader.readId();
      reader.readFields("s*(b*s)");
      return uri;
    });
  }

  private readDeclarations(): LibraryDeclarations {
    const { component } = this;
    const procedureTable = readOffsetTable(component.bytes, this.endOffset);
    const classOffsets = readOffsetTable(component.bytes, procedureTable.start).offsets;
    const classes = classOffsets
      .slice(1)
      .map((end, index) => this.readClass(classOffsets[index] ?? end, end));
    const readMembers = (): Map<string, KernelMember> => {
      const topLevel = this.readTopLevelMembers(
        classOffsets.at(-1) ?? this.bodyOffset,
        procedureTable.offsets,
      );
      return new Map(
        [...classes.flatMap((type) => type.members), ...topLevel].map((member) => [member.id, member]),
      );
    };
    let members: Map<string, KernelMember> | undefined;
    return {
      classes: new Map(classes.map((type) => [type.id, type])),
      get members() {
        return (members ??= readMembers());
      },
    };
  }

  private readTopLevelMembers(offset: number, procedureOffsets: number[]): KernelMember[] {
    const reader = new CodeReader(this.component, offset);
    reader.readFields("*(bus*euubPt*(nbbuu))"); // extensions
    for (let remaining = reader.readVarint(); remaining > 0; remaining--) {
      reader.readFields("bus*euubPts*t"); // extension type
      reader.readList(() => [this.readProcedureHeader(reader, undefined), reader.readFunction()]);
      reader.readFields("*(nbbuu)");
    }
    const fields = reader.readList(() => this.readField(reader, undefined)).flat();
    return [...fields, ...this.readProcedures(procedureOffsets, undefined)];
  }

  private readClass(startOffset: number, endOffset: number): KernelClass {
    const reader = new CodeReader(this.component, startOffset + 1);
    const [id, path] = [reader.readId(), reader.readPath()];
    const [, offset] = [reader.readVarint(), reader.readSourceOffset(), reader.readVarint()];
    const flags = reader.readVarint();
    const [isEnum, isMixinApplication] = [hasFlag(flags, 1), hasFlag(flags, 2)];
    const hasConstConstructor = isEnum || hasFlag(flags, 5);
    const name = reader.readStringReference();
    reader.skipAnnotations();
    const typeParameters = reader.readTypeParameters();
    const typeParameterNames = typeParameters.map((parameter) => parameter.name);
    const readSupertype = (): NamedType => reader.readType() as NamedType;
    const [superclass, mixin] = [reader.readOption(readSupertype), reader.readOption(readSupertype)];
    const supertypes = [superclass ?? [], mixin ?? [], reader.readList(readSupertype)].flat();
    const header = { id, name, path, offset, isMixinApplication, typeParameterNames, superclass, supertypes };
    const readMembers = (): KernelMember[] => [
      ...reader.readList(() => this.readField(reader, type)).flat(),
      ...reader.readList(() => this.readConstructor(reader, type)),
      ...this.readProcedures(readOffsetTable(this.component.bytes, endOffset).offsets, type),
    ];
    let members: KernelMember[] | undefined;
    const type: KernelClass = {
      ...header,
      isEnum,
      isAbstract: hasFlag(flags, 0),
      isSealed: hasFlag(flags, 7),
      typeParameterBounds: typeParameters.map(({ bound }) => bound),
      hasConstConstructor,
      get members() {
        return (members ??= readMembers());
      },
    };
    return type;
  }

  private readField(reader: CodeReader, owner: KernelClass | undefined): KernelMember[] {
    reader.readByte(); // tag
    const [id, getterId, setterId, path] = [
      reader.readId(),
      reader.readId(),
      reader.readId(),
      reader.readPath(),
    ];
    const [offset, endOffset, flags] = [
      reader.readSourceOffset(),
      reader.readSourceOffset(),
      reader.readVarint(),
    ];
    const name = reader.readName();
    reader.skipAnnotations();
    const type = reader.readType();
    const [hasInitializer, tag = 0] = this.component.bytes.subarray(reader.offset, reader.offset + 2);
    const field: KernelField = {
      id,
      isFinal: hasFlag(flags, 0),
      isConst: hasFlag(flags, 1),
      isLate: hasFlag(flags, 5),
      isEnumValue: hasFlag(flags, 8),
      initializer: !hasInitializer ? "none" : LITERAL_TAGS.has(tag) ? "literal" : "computed",
    };
    const readCode = this.deferCode(reader.offset, (code) => {
      code.readFields("?e");
      return { endOffset, references: code.references };
    });
    reader.readFields("?e");
    const shared = {
      name,
      path,
      offset,
      owner,
      isStatic: hasFlag(flags, 2),
      type,
      parameterOffsets: [],
      field,
    };
    const accessor = {
      ...shared,
      readCode: () => ({ endOffset, references: [], closures: [], constantHash: 0 }),
    };
    const members: KernelMember[] = [
      { ...shared, id, kind: "field", readCode },
      { ...accessor, id: getterId, kind: "getter" },
      { ...accessor, id: setterId, kind: "setter", type: createFunctionType([type], VOID_TYPE) },
    ];
    return members.filter((member) => member.id !== "");
  }

  private readConstructor(reader: CodeReader, owner: KernelClass): KernelMember {
    reader.readByte(); // tag
    const [id, path] = [reader.readId(), reader.readPath()];
    const [, offset] = [reader.readVarint(), reader.readSourceOffset()];
    const [endOffset, , name] = [reader.readSourceOffset(), reader.readByte(), reader.readName()];
    reader.skipAnnotations();
    const { type, parameterOffsets } = new CodeReader(this.component, reader.offset).readSignature();
    const readConstructor = (code: CodeReader): CodeUnit => {
      code.readFunction();
      code.readFields("*e");
      return { endOffset, references: code.references };
    };
    const readCode = this.deferCode(reader.offset, readConstructor);
    reader.readFunction();
    reader.readFields("*e");
    const kind = "constructor";
    return { id, name, path, offset, kind, owner, isStatic: true, type, parameterOffsets, readCode };
  }

  private readProcedures(offsets: number[], owner: KernelClass | undefined): KernelMember[] {
    return offsets.slice(0, -1).map((offset) => {
      const reader = new CodeReader(this.component, offset);
      const { endOffset, ...header } = this.readProcedureHeader(reader, owner);
      const readCode = this.deferCode(reader.offset, (code) => ({ ...code.readFunction(), endOffset }));
      const { type, parameterOffsets } = reader.readSignature();
      const isSetter = header.kind === "setter";
      const memberType = isSetter ? createFunctionType(type.positional, VOID_TYPE) : type;
      return {
        ...header,
        type: header.kind === "getter" ? type.returnType : memberType,
        parameterOffsets,
        readCode,
      };
    });
  }

  private readProcedureHeader(
    reader: CodeReader,
    owner: KernelClass | undefined,
  ): Omit<KernelMember, "type" | "parameterOffsets" | "readCode"> & { endOffset: number } {
    reader.readByte(); // tag
    const [id, path] = [reader.readId(), reader.readPath()];
    const [, offset, endOffset] = [reader.readVarint(), reader.readSourceOffset(), reader.readSourceOffset()];
    const [kindIndex, , flags] = [reader.readByte(), reader.readByte(), reader.readVarint()];
    const name = reader.readName();
    reader.skipAnnotations();
    reader.readFields("u?t");
    const kind = PROCEDURE_KINDS[kindIndex] ?? "method";
    return {
      id,
      name,
      path,
      offset,
      endOffset,
      kind,
      owner,
      isStatic: hasFlag(flags, 0),
      isAbstract: hasFlag(flags, 1),
    };
  }

  private deferCode(offset: number, readUnit: (reader: CodeReader) => CodeUnit): () => MemberCode {
    return () => {
      const reader = new CodeReader(this.component, offset, true);
      return { ...readUnit(reader), closures: reader.closures, constantHash: reader.constantHash };
    };
  }
}

function hasFlag(flags: number, bitIndex: number): boolean {
  return (flags & (1 << bitIndex)) !== 0;
}
