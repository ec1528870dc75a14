import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Guest } from "../guest.ts";
import { registerCommands } from "./commands.ts";
import { showForkWidget } from "./forks.ts";
import { registerRows } from "./rows.ts";

export function registerUi(pi: ExtensionAPI, guest: Guest): void {
  registerCommands(pi, guest);
  const collapseFolded = registerRows(pi, guest);
  guest.onRedraw.add((ctx) => {
    const status = guest.call((root) => root.views.status());
    collapseFolded(ctx, status);
    ctx.ui.setStatus("pi-pleat", status);
    showForkWidget(ctx, guest);
  });
}
