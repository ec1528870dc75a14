// The transcript: stamps are hidden, folded tool rows shrink to one line, and folds get a block.

import type { AgentToolResult, ExtensionAPI, Theme, ToolRenderers } from "@earendil-works/pi-coding-agent";
import { type Component, Container, stripTerminalSequences, Text, TruncatedText } from "@earendil-works/pi-tui";
import type { Guest } from "../guest.ts";

const STAMP = /^\[t\d+\]$/;
const PREVIEW_LINES = 10;

type RenderResult = NonNullable<ToolRenderers["renderResult"]>;
type FoldArguments = { since?: string; until?: string; note?: string } | undefined;
type RowContext = Parameters<RenderResult>[3];

export function registerRows(pi: ExtensionAPI, guest: Guest): void {
  let folded = new Set<string>();
  let status: string | undefined;
  const repaints = new Map<string, () => void>();

  guest.onRedraw.add((ctx) => {
    const before = { folded, status };
    status = guest.call((root) => root.views.status());
    if (ctx.mode !== "tui" || (status === before.status && folded.size === 0)) return;
    folded = new Set(guest.call((root) => root.views.foldedCalls()));
    for (const id of folded.symmetricDifference(before.folded)) repaints.get(id)?.();
  });

  pi.registerMarkdownTransformer((markdown, { messageType }) =>
    messageType === "user" ? markdown.replace(/(^|\n\n)(\[pleat: [^\n]*\]\n\n)?\[t\d+\]\s*$/, "") : markdown,
  );

  pi.registerToolRenderer((name, next) => {
    const inner = (guest.toolbox.declared(name) ? OURS[name] : undefined) ?? next() ?? {};
    const collapsed = (row: RowContext): boolean => folded.has(row.toolCallId) && !row.expanded;
    // A renderer may reuse its last component, so it must never be handed one of ours.
    const own = (row: RowContext): RowContext =>
      row.lastComponent instanceof Collapsed ? { ...row, lastComponent: undefined } : row;
    return {
      renderShell: inner.renderShell,
      renderCall(args, theme, row) {
        repaints.set(row.toolCallId, row.invalidate);
        if (collapsed(row))
          return new Collapsed(
            theme.fg("dim", `▸ ${callLine(name, args)}`),
            inner.renderShell === "self" ? row.outputPad : 0,
          );
        return (
          inner.renderCall?.(args, theme, own(row)) ?? new TruncatedText(theme.fg("toolTitle", callLine(name, args)))
        );
      },
      renderResult(result, options, theme, row) {
        if (collapsed(row)) return new Collapsed();
        const content = result.content.filter((block) => block.type !== "text" || !STAMP.test(block.text));
        return (inner.renderResult ?? plainResult)({ ...result, content }, options, theme, own(row));
      },
    };
  });
}

class Collapsed extends Container {
  constructor(line?: string, padding = 0) {
    super();
    if (line) this.addChild(new TruncatedText(line, padding));
  }
}

const safe = (text: unknown): string => stripTerminalSequences(String(text ?? "")).replace(/[^\P{Cc}\n\t]/gu, "");

function callLine(name: string, args: unknown): string {
  const values = Object.values(args ?? {}).filter((value) => typeof value !== "object");
  return safe([name, ...values.map((value) => String(value).slice(0, 200))].join(" ")).replace(/\s+/g, " ");
}

const textOf = (result: AgentToolResult<unknown>): string =>
  safe(result.content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n"));

function plainResult(
  result: AgentToolResult<unknown>,
  { expanded }: { expanded: boolean },
  theme: Theme,
  row: RowContext,
): Component {
  const lines = textOf(result).split("\n");
  const shown = lines.slice(0, expanded ? undefined : PREVIEW_LINES).map((line) => theme.fg("toolOutput", line));
  const more = lines.length - shown.length;
  if (more > 0)
    shown.push(`${theme.fg("muted", `… ${more} more lines,`)} ${row.keyHint("app.tools.expand", "to expand")}`);
  return new Text(shown.join("\n"), 0, 0);
}

/** The guest's label, with the note behind the expand key. */
const labelled: RenderResult = (result, options, theme, row) => {
  const label = (result.details as { label?: string } | undefined)?.label;
  if (!label) return plainResult(result, options, theme, row);
  const heading = theme.fg("accent", `${options.expanded ? "▾" : "▸"} ${safe(label)}`);
  const body = options.expanded
    ? theme.fg("toolOutput", [safe((row.args as FoldArguments)?.note), textOf(result)].join("\n").trim())
    : row.keyHint("app.tools.expand", "for the note");
  return new Text(`${heading}\n${body}`, 0, 0);
};

const OURS: Record<string, ToolRenderers> = {
  fold: {
    renderCall(args, theme) {
      const { since, until } = (args as FoldArguments) ?? {};
      return new TruncatedText(theme.fg("toolTitle", callLine("fold", [since ?? "", until ? `to ${until}` : ""])));
    },
    renderResult: labelled,
  },
  fork: { renderResult: labelled },
};
