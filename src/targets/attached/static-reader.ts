import type { InstanceRef, Library, Sentinel } from "../../vm/objects.ts";
import { RpcError, type VmMethods } from "../../vm/protocol.ts";
import type { Vm } from "../../vm/vm.ts";

/** A top-level or static constant or getter. */
export interface StaticMember {
  /** The URI of the library or part that declares it. */
  uri: string;
  className?: string | undefined;
  name: string;
}

/** Reads static values of an isolate, without a compiler. A value that the VM does not provide is undefined. */
export class StaticReader {
  private readonly service: Vm["service"];
  private readonly isolateId: string;

  constructor({ service }: Vm, isolateId: string) {
    this.service = service;
    this.isolateId = isolateId;
  }

  /** Returns the text of a string, number, boolean or `Uri`. */
  async readText(member: StaticMember): Promise<string | undefined> {
    const value = await this.readMember(member);
    if (value?.kind !== "PlainInstance") return this.getText(value);
    return this.getText(await this.invokeMethod(value.id, "toString"));
  }

  async readStringList(member: StaticMember): Promise<string[] | undefined> {
    const value = await this.readMember(member);
    const list = value && (await this.fetchObject(value.id));
    if (list?.type !== "Instance" || !list.elements) return undefined;
    const texts = await Promise.all(list.elements.map((element) => this.getText(element)));
    return texts.every((text) => text !== undefined) ? texts : undefined;
  }

  private async readMember({ uri, className, name }: StaticMember): Promise<InstanceRef | undefined> {
    const library = await this.fetchLibrary(uri);
    const classRef = library?.classes.find((candidate) => candidate.name === className);
    const owner = className === undefined ? library : classRef && (await this.fetchObject(classRef.id));
    if (owner?.type !== "Library" && owner?.type !== "Class") return undefined;
    const fields = owner.type === "Library" ? owner.variables : owner.fields;
    const fieldRef = fields.find((candidate) => candidate.name === name);
    const field = fieldRef && (await this.fetchObject(fieldRef.id));
    if (field?.type === "Field" && field.staticValue?.type === "@Instance") return field.staticValue;
    // A field's id ends with the VM's name for it, which for a private field has its library's key.
    const vmName = decodeURIComponent(fieldRef?.id.split("/").at(-1) ?? name);
    return this.invokeMethod(owner.id, `get:${vmName}`);
  }

  private async fetchLibrary(uri: string): Promise<Library | undefined> {
    const { service, isolateId } = this;
    const isolate = await service.call("getIsolate", { isolateId });
    if (isolate.type === "Sentinel") return undefined;
    const libraryId = isolate.libraries.find((library) => library.uri === uri)?.id;
    const library = await this.fetchObject(libraryId ?? (await this.findPartOwnerId(uri)));
    return library?.type === "Library" ? library : undefined;
  }

  private async findPartOwnerId(uri: string): Promise<string | undefined> {
    const list = await this.service.call("getScripts", { isolateId: this.isolateId });
    const scripts = list.type === "ScriptList" ? list.scripts : [];
    const script = await this.fetchObject(scripts.find((candidate) => candidate.uri === uri)?.id);
    return script?.type === "Script" ? script.library.id : undefined;
  }

  private async invokeMethod(targetId: string, selector: string): Promise<InstanceRef | undefined> {
    const params = {
      isolateId: this.isolateId,
      targetId,
      selector,
      argumentIds: [],
      disableBreakpoints: true,
    };
    const result = await this.service.call("invoke", params).catch(ignoreRpcError);
    return result?.type === "@Instance" ? result : undefined;
  }

  private async getText(value: InstanceRef | Sentinel | undefined): Promise<string | undefined> {
    if (value?.type !== "@Instance" || value.kind === "Null") return undefined;
    if (!value.valueAsStringIsTruncated) return value.valueAsString;
    const instance = await this.fetchObject(value.id);
    return instance?.type === "Instance" ? instance.valueAsString : undefined;
  }

  private async fetchObject(objectId?: string): Promise<VmMethods["getObject"]["result"] | undefined> {
    if (objectId === undefined) return undefined;
    return this.service.call("getObject", { isolateId: this.isolateId, objectId }).catch(ignoreRpcError);
  }
}

function ignoreRpcError(error: unknown): undefined {
  if (!(error instanceof RpcError)) throw error;
  return undefined;
}
