import type { HistoryRow, PhaseTiming } from "../row.ts";

const SEVERITY_ICONS = { success: "✓", warning: "!", error: "✕" };
/** Shorter phases appear in the bar and its tooltip, but not in the legend. */
const MIN_LEGEND_DURATION_MS = 1;

/** String `children` become text nodes, so user text is never parsed as HTML. */
function createSpan(className: string, ...children: (Node | string)[]): HTMLElement {
  const element = Object.assign(document.createElement("span"), { className });
  element.append(...children);
  return element;
}

function formatPhase([name, durationMs]: PhaseTiming): string {
  return `${name} ${durationMs.toFixed(durationMs < 1 ? 1 : 0)} ms`;
}

/** The style sheet selects the element's colour by `data-phase`. */
function setPhase(element: HTMLElement, [name]: PhaseTiming): HTMLElement {
  element.dataset.phase = name;
  return element;
}

function renderBar({ phases, postLoadPhases }: HistoryRow): HTMLElement {
  const bar = createSpan("bar");
  for (const phase of phases) {
    bar.appendChild(setPhase(createSpan("segment"), phase)).style.flexGrow = String(phase[1]);
  }
  const postLoadLines = postLoadPhases.map((phase) => `then ${formatPhase(phase)}`);
  return Object.assign(bar, { title: [...phases.map(formatPhase), ...postLoadLines].join("\n") });
}

export function renderRow(row: HistoryRow, openDiff: () => void): HTMLElement {
  const { severity, headline, sessionName, timestampMs, files, details, phases, hasDiff } = row;
  const legendPhases = phases.filter(([, durationMs]) => durationMs >= MIN_LEGEND_DURATION_MS);
  const otherFiles = files.filter((file) => ![headline, ...details].some((text) => text.includes(file)));
  const button = document.createElement("button");
  button.append(
    createSpan(`icon ${severity}`, SEVERITY_ICONS[severity]),
    createSpan("headline", headline),
    ...otherFiles.map((file) => createSpan("file", file)),
    ...details.map((detail) => createSpan("detail", detail)),
    renderBar(row),
    createSpan(
      "legend",
      ...legendPhases.map((phase) => setPhase(createSpan("label", formatPhase(phase)), phase)),
    ),
    createSpan("timestamp", `${sessionName} · ${new Date(timestampMs).toLocaleTimeString()}`),
  );
  if (hasDiff) Object.assign(button, { onclick: openDiff, title: "Open the diff" });
  else button.ariaDisabled = "true";
  const item = document.createElement("li");
  item.append(button);
  return item;
}
