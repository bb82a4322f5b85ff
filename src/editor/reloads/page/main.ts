import type { HistoryUpdate, PageMessage } from "../row.ts";
import { renderRow } from "./render.ts";

declare function acquireVsCodeApi(): { postMessage(message: PageMessage): void };

const vscodeApi = acquireVsCodeApi();
const list = document.querySelector("ol");
const itemsById = new Map<number, HTMLElement>();

window.addEventListener("message", ({ data: update }: MessageEvent<HistoryUpdate>) => {
  for (const row of update.addedRows) {
    const previous = itemsById.get(row.id);
    const hadFocus = previous?.contains(document.activeElement);
    const item = renderRow(row, () => vscodeApi.postMessage({ kind: "open", id: row.id }));
    itemsById.set(row.id, item);
    if (previous) previous.replaceWith(item);
    else list?.prepend(item);
    if (hadFocus) item.querySelector("button")?.focus();
  }
  for (const [id, item] of itemsById) {
    if (id >= update.oldestId) continue;
    item.remove();
    itemsById.delete(id);
  }
});

window.addEventListener("keydown", (event) => {
  const buttons = [...document.querySelectorAll("button")];
  const index = buttons.findIndex((button) => button === document.activeElement);
  const nextIndex = { ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: buttons.length - 1 }[event.key];
  if (nextIndex === undefined) return;
  event.preventDefault();
  buttons[nextIndex]?.focus();
});

vscodeApi.postMessage({ kind: "ready" });
