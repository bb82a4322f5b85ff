import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, copyFileSync, readFileSync, rmSync, statSync } from "node:fs";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import * as v from "valibot";
import { getErrorMessage, UserError } from "../system/errors.ts";
import { convertPathToUri, resolveFileUri } from "../system/file-uris.ts";
import { appendLogOnce } from "../system/log.ts";
import { readStream } from "../system/processes.ts";
import { ErrorCode, hasRpcCode } from "./protocol.ts";
import type { VmService } from "./service.ts";

/** The VM has read the whole file when a reload completes, so each kernel overwrites the previous one. */
const KERNEL_NAME = "kernel.dill";
/** A typical delta is smaller. An RPC on the open socket is several times faster than an HTTP request. */
const MAX_RPC_UPLOAD_BYTES = 32 * 1024;

const CreateResponse = v.object({ uri: v.string() });
const SuccessResult = v.object({ type: v.literal("Success") });
const WriteResponse = v.pipe(v.string(), v.parseJson(), v.object({ result: SuccessResult }));

/** A temp directory that the VM creates, so it is readable even by a remote or sandboxed VM. */
export class DevFs {
  private readonly fsName = `hotdart-${randomUUID()}`;
  private root: string | undefined;
  private isUnsupported = false;
  private readonly service: VmService;

  constructor(service: VmService) {
    this.service = service;
  }

  /** Makes the kernel at `path` readable by the VM, and returns its URI in the VM's file system. */
  async deliverKernel(path: string): Promise<string> {
    const { service } = this;
    if (service.capabilities.devFs && !this.isUnsupported) return this.writeKernel(path);
    // A VM never responds to the reload of a file that it cannot open.
    if (canProcessRead((await service.call("getVM", {})).pid, path)) return convertPathToUri(path);
    const remedy = this.isUnsupported ? "has no DevFS" : "safeMode turns off DevFS";
    throw new UserError(
      `The VM cannot read this user's files, and ${remedy}. Run hotdart on the VM's machine, as its user.`,
    );
  }

  private async writeKernel(path: string): Promise<string> {
    try {
      const { fsName, service } = this;
      this.root ??= v.parse(CreateResponse, await service.callUntyped("_createDevFS", { fsName })).uri;
      const uri = new URL(KERNEL_NAME, this.root).href;
      if (!tryCopyFile(path, uri)) await this.uploadKernel(path);
      return uri;
    } catch (error) {
      this.isUnsupported = hasRpcCode(error, ErrorCode.methodNotFound);
      if (this.isUnsupported) {
        appendLogOnce("sdk", "The VM service has no DevFS. Using the local disk.");
        return this.deliverKernel(path);
      }
      throw new UserError(`The kernel could not be written to the VM's DevFS: ${getErrorMessage(error)}`);
    }
  }

  async dispose(): Promise<void> {
    if (this.root) await this.service.callUntyped("_deleteDevFS", { fsName: this.fsName });
  }

  private async uploadKernel(path: string): Promise<void> {
    const { uri } = this.service;
    const kernel = readFileSync(path);
    if (kernel.length < MAX_RPC_UPLOAD_BYTES) {
      const file = { fsName: this.fsName, uri: KERNEL_NAME, fileContents: kernel.toString("base64") };
      await this.service.callUntyped("_writeDevFSFile", file);
      return;
    }
    const body = await promisify(gzip)(kernel, { level: 1 });
    const createRequest = uri.startsWith("https") ? httpsRequest : httpRequest;
    const headers = { dev_fs_name: this.fsName, dev_fs_uri_b64: btoa(KERNEL_NAME) };
    const request = createRequest(uri, { method: "PUT", headers }).end(body);
    const [response] = (await once(request, "response")) as [IncomingMessage];
    const text = await readStream(response);
    if (!v.safeParse(WriteResponse, text).success)
      throw new Error(text || `HTTP ${String(response.statusCode)}`);
  }
}

/** `pid` may be of another machine or container, where it can equal that of an unrelated local process. */
function canProcessRead(pid: number, path: string): boolean {
  try {
    if (process.platform !== "linux") return process.kill(pid, 0);
    const isSameUser = statSync(`/proc/${pid}`).uid === statSync(path).uid;
    const isSameFile = statSync(`/proc/${pid}/root${path}`).ino === statSync(path).ino;
    return pid !== 1 && isSameUser && isSameFile;
  } catch {
    return false;
  }
}

/** Returns false if `uri` is not writable. Its directory name is unique, so it exists only on a shared disk. */
function tryCopyFile(path: string, uri: string): boolean {
  try {
    const target = resolveFileUri(uri);
    if (target === undefined) return false;
    rmSync(target, { force: true });
    copyFileSync(path, target);
    // The VM may run as another user. The mode of its directory excludes all other users.
    chmodSync(target, 0o644);
    return true;
  } catch {
    return false;
  }
}
