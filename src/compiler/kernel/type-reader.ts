import { KernelReader } from "./binary.ts";
import type { KernelComponent } from "./component.ts";
import { createFunctionType, createNamedType, DYNAMIC_TYPE, VOID_TYPE } from "./dart-type.ts";
import type { DartType, NamedParameter } from "./dart-type.ts";

const NULLABLE = 1;

export interface TypeParameter {
  name: string;
  bound: DartType;
}

/** Reads the strings, names and types in a component. */
export abstract class TypeReader extends KernelReader {
  protected readonly component: KernelComponent;

  constructor(component: KernelComponent, offset: number) {
    super(component.bytes, offset);
    this.component = component;
  }

  abstract skipAnnotations(): void;
  /** Reads the reference to a class that a type names, and returns its id. */
  protected abstract readClassId(): string;

  readId(): string {
    return this.component.getId(this.readVarint());
  }

  readStringReference(): string {
    return this.component.getString(this.readVarint());
  }

  readName(): string {
    const name = this.readStringReference();
    if (name.startsWith("_")) this.readVarint(); // library
    return name;
  }

  readPath(): string {
    return this.component.files[this.readVarint()]?.path ?? "";
  }

  /** Returns -1 for generated code. */
  readSourceOffset(): number {
    return this.readVarint() - 1;
  }

  readOption<T>(readValue: () => T): T | undefined {
    return this.readByte() === 0 ? undefined : readValue();
  }

  readTypeParameters(): TypeParameter[] {
    return this.readList(() => {
      this.readByte(); // flags
      this.skipAnnotations();
      this.readByte(); // variance
      const parameter = { name: this.readStringReference(), bound: this.readType() };
      this.readType(); // default
      return parameter;
    });
  }

  readTypes(): DartType[] {
    return this.readList(() => this.readType());
  }

  readType(): DartType {
    const tag = this.readByte();
    if (tag === 90 || tag === 91) return DYNAMIC_TYPE;
    if (tag === 92) return VOID_TYPE;
    if (tag === 152) return createNamedType("Null");
    if (tag === 99) {
      const parameter = this.readType();
      this.readType(); // promoted bound
      return parameter;
    }
    const isNullable = this.readByte() === NULLABLE;
    switch (tag) {
      case 87:
      case 93:
        return createNamedType(this.readClassId(), isNullable, this.readTypes());
      case 96:
        return createNamedType(this.readClassId(), isNullable);
      case 98:
        return createNamedType(isNullable ? "Null" : "Never");
      case 107:
        return createNamedType("FutureOr", isNullable, [this.readType()]);
      case 95:
        return { kind: "parameter", index: this.readVarint(), isNullable };
      case 97:
        return { ...createFunctionType(this.readTypes(), this.readType()), isNullable };
      case 94: {
        const bounds = this.readTypeParameters().map(({ bound }) => bound);
        const requiredCount = this.readVarint();
        this.readVarint(); // parameter count
        const [positional, named, returnType] = [this.readTypes(), this.readNamedTypes(), this.readType()];
        return { kind: "function", bounds, requiredCount, positional, named, returnType, isNullable };
      }
      case 100:
        return { kind: "record", positional: this.readTypes(), named: this.readNamedTypes(), isNullable };
      case 103:
        this.readVarint(); // extension type
        this.readTypes();
        return this.readType();
      default:
        throw new Error(`The kernel has the unknown type tag ${tag} at offset ${this.offset - 2}.`);
    }
  }

  private readNamedTypes(): NamedParameter[] {
    return this.readList(() => ({
      name: this.readStringReference(),
      type: this.readType(),
      isRequired: this.readByte() === 1,
    }));
  }
}
