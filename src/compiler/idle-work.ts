import { logRejection } from "../system/log.ts";
import type { SerialQueue } from "../system/queue.ts";
import type { Build } from "./build.ts";

/** The verifier starts or resumes after the compiler lock has been free for this long. */
export const IDLE_DELAY_MS = 500;
const MAX_ATTEMPT_COUNT = 2;
/** Above this size a compiler takes hundreds of megabytes, and a full rebuild takes seconds. */
const LARGE_PROGRAM_FILE_COUNT = 400;
/** A large program refreshes its cache entry, and stops its verifier, after this much more idle time. */
const LARGE_PROGRAM_DELAY_MS = 10_000;

interface IdleWorkHost {
  readonly build: Build | undefined;
  readonly onCorrection: ((isStateLost: boolean) => void) | undefined;
  readonly onRebase: (() => void) | undefined;
}

/** Runs verification, and the refresh of the base kernel and the cache, while no request needs the compiler. */
export class IdleWork {
  private readonly queue: SerialQueue;
  private readonly host: IdleWorkHost;
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | undefined;
  private cacheUpdate: Promise<void> | undefined;
  private isDisposed = false;

  constructor(queue: SerialQueue, host: IdleWorkHost) {
    this.queue = queue;
    this.host = host;
  }

  suspend(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.running) this.host.build?.verifier.setSuspended(true);
  }

  schedule(isLongIdle = false): void {
    clearTimeout(this.timer);
    if (this.isDisposed) return;
    const startWork = (): void => {
      this.host.build?.verifier.setSuspended(false);
      // Work for an older version finishes first. This timer is superseded if a request has come since.
      const work = (this.running ?? Promise.resolve())
        .catch(() => undefined)
        .then(() => (this.timer === timer ? this.runWork(isLongIdle, () => this.timer === timer) : undefined))
        .finally(() => this.running === work && (this.running = undefined));
      logRejection("verifier", (this.running = work));
    };
    const timer = setTimeout(startWork, isLongIdle ? LARGE_PROGRAM_DELAY_MS : IDLE_DELAY_MS).unref();
    this.timer = timer;
  }

  async dispose(): Promise<void> {
    this.isDisposed = true;
    this.suspend();
    await this.cacheUpdate;
    await this.host.build?.kernels.updateCache();
  }

  private async runWork(isLongIdle: boolean, isStillIdle: () => boolean): Promise<void> {
    const { host } = this;
    const { build } = host;
    if (!build) return;
    const acquireLock = (): Promise<Disposable> => this.queue.acquireLock();
    await (this.cacheUpdate = build.kernels.updateCache());
    for (let count = 1; isStillIdle(); count++) {
      const verified = build.isUsable ? build.verification.verifyVersion(acquireLock) : Promise.resolve();
      logRejection("verifier", verified);
      await Promise.allSettled([verified]);
      if (build.verification.isAcceptedVerified) break;
      if (count < MAX_ATTEMPT_COUNT || !isStillIdle()) continue;
      // A new compiler builds the exact kernel, which is loaded without a comparison.
      using _lock = await acquireLock();
      await build.dispose();
      host.onCorrection?.(true);
      return;
    }
    if (!isStillIdle() || !build.isUsable) return;
    const isLarge = build.accepted.sources.size > LARGE_PROGRAM_FILE_COUNT;
    const need = build.kernels.refreshNeed;
    if (need === "urgent" || (need && (isLongIdle || !isLarge))) {
      await build.refreshBaseKernel(acquireLock);
      host.onRebase?.();
      await (this.cacheUpdate = build.kernels.updateCache());
    }
    if (!isLarge || !isStillIdle()) return;
    if (isLongIdle) await build.verifier.stopCompiler();
    else this.schedule(true);
  }
}
