import * as v from "valibot";
import { UserError } from "../../system/errors.ts";
import { BreakpointRules, type ClientBreakpoint } from "../breakpoints/breakpoint.ts";
import { findBreakpointLocations } from "../breakpoints/locations.ts";
import type { SessionLifecycle } from "../lifecycle.ts";
import { defineHandler, OptionalInt, SourceArgument, UnsignedInt } from "../request.ts";

const LineNumber = v.pipe(UnsignedInt, v.minValue(1));
const FilterId = v.picklist(["All", "Unhandled"]);
const FilterOptions = v.object({ filterId: FilterId, condition: BreakpointRules.entries.condition });
const SourceBreakpoint = v.object({ line: LineNumber, column: OptionalInt, ...BreakpointRules.entries });
const SourceBreakpointArguments = v.object({
  source: SourceArgument,
  breakpoints: v.nullish(v.array(SourceBreakpoint)),
  lines: v.nullish(v.array(LineNumber), []),
  sourceModified: v.nullish(v.boolean(), false),
});
const FunctionBreakpointArguments = v.object({
  breakpoints: v.nullish(v.array(v.object({ name: v.string(), ...BreakpointRules.entries })), []),
});
const ExceptionBreakpointArguments = v.object({
  filters: v.nullish(v.array(FilterId), []),
  filterOptions: v.nullish(v.array(FilterOptions), []),
});
const LocationArguments = v.object({
  source: SourceArgument,
  line: LineNumber,
  endLine: OptionalInt,
  column: OptionalInt,
  endColumn: OptionalInt,
});

async function applyBreakpoints(session: SessionLifecycle, breakpoints: ClientBreakpoint[]): Promise<object> {
  await session.debuggee?.applyBreakpoints(breakpoints);
  const list = session.configuration.breakpoints;
  return { breakpoints: breakpoints.map((breakpoint) => list.publishState(breakpoint)) };
}

export const BREAKPOINT_HANDLERS = {
  setBreakpoints: defineHandler(SourceBreakpointArguments, (args, session) => {
    const { path, sourceReference = 0 } = args.source;
    const { breakpoints: list, documents } = session.configuration;
    const positions = args.breakpoints ?? args.lines.map((line) => ({ line, column: undefined }));
    const uri = session.debuggee?.locator.getUri(sourceReference);
    if (uri) {
      const requests = positions.map(({ line, column, ...rules }) => ({
        target: { uri, line, column },
        rules,
      }));
      return applyBreakpoints(session, list.setGroup(uri, requests));
    }
    if (!path) throw new UserError('"source" must have a path, or a sourceReference of this session.');
    documents.setModified(path, args.sourceModified);
    return applyBreakpoints(session, list.setFileBreakpoints(path, positions));
  }),

  setFunctionBreakpoints: defineHandler(FunctionBreakpointArguments, ({ breakpoints }, session) => {
    const requests = breakpoints.map(({ name, ...rules }) => ({ target: { name }, rules }));
    return applyBreakpoints(session, session.configuration.breakpoints.setGroup("functions", requests));
  }),

  setExceptionBreakpoints: defineHandler(ExceptionBreakpointArguments, async (args, session) => {
    const { exceptionFilters } = session.configuration;
    exceptionFilters.clear();
    for (const filter of args.filters) exceptionFilters.set(filter, "");
    for (const { filterId, condition = "" } of args.filterOptions) exceptionFilters.set(filterId, condition);
    await session.debuggee?.applyConfiguration();
    return {};
  }),

  breakpointLocations: defineHandler(LocationArguments, async (args, { debuggee }) => {
    const {
      source,
      line: startLine,
      endLine = startLine,
      column: startColumn = 1,
      endColumn = Infinity,
    } = args;
    if (!source.path || !debuggee?.program.vm) return { breakpoints: [] };
    const breakpoints = (await findBreakpointLocations(debuggee, source.path)).filter(
      ({ line, column = 1 }) =>
        (line > startLine || (line === startLine && column >= startColumn)) &&
        (line < endLine || (line === endLine && column <= endColumn)),
    );
    return { breakpoints };
  }),
};
