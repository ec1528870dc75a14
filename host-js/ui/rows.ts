// The transcript: stamps are hidden, folded tool rows shrink to one line, and folds get a block.

import type {
  AgentToolResult,
  ExtensionAPI,
  ExtensionContext,
  Theme,
  ToolRenderers,
} from "@earendil-works/pi-coding-agent";
import { type Component, Container, stripTerminalSequences, Text, TruncatedText } from "@earendil-works/pi-tui";
import type { Guest } from "../guest.ts";

const STAMP = /^\[t\d+\]$/;
/** Only prompts that 0.1.0 stored have a stamp in their text. */
const USER_STAMP = /(^|\n\n)(\[pleat: [^\n]*\]\n\n)?\[t\d+\]\s*$/;
const PREVIEW_LINES = 10;

type RenderResult = NonNullable<ToolRenderers["renderResult"]>;

type RowContext = Parameters<RenderResult>[3];

/** Returns what to call on each redraw, with the footer's status. */
export function registerRows(pi: ExtensionAPI, guest: Guest): (ctx: ExtensionContext, status?: string) => void {
  let folded = new Set<string>();
  let status: string | undefined;
  const repaints = new Map<string, () => void>();

  function collapseFolded(ctx: ExtensionContext, newStatus?: string): void {
    const before = { folded, status };
    status = newStatus;
    if (ctx.mode !== "tui" || (status === before.status && folded.size === 0)) return;
    folded = new Set(guest.call((root) => root.views.foldedCalls()));
    for (const id of folded.symmetricDifference(before.folded)) repaints.get(id)?.();
  }

  pi.registerMarkdownTransformer((text, { messageType }) =>
    messageType === "user" ? text.replace(USER_STAMP, "") : text,
  );

  // pi puts the chosen message into the editor just after these events.
  function cleanEditor(ctx: ExtensionContext): void {
    if (ctx.mode !== "tui") return;
    const { ui } = ctx;
    setTimeout(
      () => USER_STAMP.test(ui.getEditorText()) && ui.setEditorText(ui.getEditorText().replace(USER_STAMP, "")),
      50,
    ).unref();
  }
  pi.on("session_tree", (_event, ctx) => cleanEditor(ctx));
  pi.on("session_start", ({ reason }, ctx) => (reason === "fork" ? cleanEditor(ctx) : undefined));

  pi.registerEntryRenderer<{ pleat?: { handle?: unknown } }>("pi-pleat-auto-fold", ({ data }, _options, theme) =>
    autoFoldLine(String(data?.pleat?.handle), guest, theme),
  );

  pi.registerToolRenderer((name, next) => {
    // Rows may be drawn before our tools are declared, so this goes by whether anyone else draws them.
    const theirs = next();
    const inner = theirs?.renderCall || theirs?.renderResult ? theirs : (OURS.get(name) ?? {});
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
        return inner.renderCall?.(args, theme, own(row)) ?? title(name, args, theme);
      },
      renderResult(result, options, theme, row) {
        if (collapsed(row)) return new Collapsed();
        const content = result.content.filter((block) => block.type !== "text" || !STAMP.test(block.text));
        return (inner.renderResult ?? plainResult)({ ...result, content }, options, theme, own(row));
      },
    };
  });
  return collapseFolded;
}

/** pi asks for it while the guest is still appending the entry, so the words are fetched when it is drawn. */
function autoFoldLine(handle: string, guest: Guest, theme: Theme): Component {
  let text: Text | undefined;
  return {
    render(width) {
      if (!text) {
        const line = guest.call((root) => root.hooks.autoFoldLine(handle));
        if (line) text = new Text(theme.fg("dim", line), 1, 0);
      }
      return text?.render(width) ?? [];
    },
    invalidate: () => (text = undefined),
  };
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

const title = (name: string, args: unknown, theme: Theme): Component =>
  new TruncatedText(theme.fg("toolTitle", theme.bold(callLine(name, args))));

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
    ? theme.fg(
        "toolOutput",
        [safe((row.args as { note?: string } | undefined)?.note), textOf(result)].join("\n").trim(),
      )
    : row.keyHint("app.tools.expand", "for the note");
  return new Text(`${heading}\n${body}`, 0, 0);
};

const OURS = new Map<string, ToolRenderers>([
  [
    "fold",
    { renderCall: (args, theme) => title("fold", { ...(args as object), note: null }, theme), renderResult: labelled },
  ],
  ["fork", { renderResult: labelled }],
]);
