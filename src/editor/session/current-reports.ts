import { isFailure, type Report } from "../../reload/report.ts";

/** The reports that describe the program now: those of the last request, with their corrections. */
export class CurrentReports {
  /** In order of emission, so the last is a failure if any is. */
  reports: Report[] = [];
  /** The reports of one request are emitted synchronously. */
  private isSameRequest = false;

  add(report: Report): void {
    const { reports, isSameRequest } = this;
    this.isSameRequest = true;
    queueMicrotask(() => (this.isSameRequest = false));
    if (reports.some(({ id }) => id === report.supersedes)) this.replace(report.supersedes, report);
    // The correction of an earlier reload does not resolve a later failure.
    else if (report.supersedes && !isSameRequest && reports.some(({ outcome }) => isFailure(outcome))) return;
    else this.reports = isSameRequest ? [...reports, report] : [report];
  }

  replace(id: string | undefined, report: Report): void {
    this.reports = this.reports.map((current) => (current.id === id ? report : current));
  }
}
