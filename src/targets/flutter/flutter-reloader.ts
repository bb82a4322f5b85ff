import type { Problem } from "../../compiler/diagnostics.ts";
import { DelegatedReloader, type ExternalTool } from "../../reloaders/delegated-reloader.ts";
import type { Delta, LoadResult, ReloaderHost } from "../../reloaders/reloader.ts";
import type { FileSnapshot } from "../../system/file-cache.ts";
import type { AssetTracker } from "./assets.ts";

/** The flutter tool also sends changed assets with each reload and restart. */
export class FlutterReloader extends DelegatedReloader {
  private readonly assets: AssetTracker;

  constructor(host: ReloaderHost, assets: AssetTracker, tool: ExternalTool) {
    super(host, tool);
    this.assets = assets;
  }

  override compileDelta(snapshot: FileSnapshot): Promise<Delta> {
    this.assets.readInputs(snapshot);
    return super.compileDelta(snapshot);
  }

  protected override createResult(delta: Delta, toolProblems: Problem[]): LoadResult {
    const { edits: sourceEdits = [], problems } = super.createResult(delta, toolProblems);
    const edits = [...sourceEdits, ...this.assets.drainEdits()];
    return { outcome: edits.length > 0 ? "applied" : "unchanged", edits, problems };
  }
}
