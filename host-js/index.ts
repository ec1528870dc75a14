// pi's entry point. The host only translates and draws; every decision is the component's.

import { type ExtensionAPI, VERSION } from "@earendil-works/pi-coding-agent";
import { isBuilt } from "./component.ts";
import { Guest } from "./guest.ts";
import { forwardEvents } from "./events.ts";
import { tell } from "./ports/user.ts";
import { showResults } from "./results.ts";
import { aidSummaries } from "./summaries.ts";
import { registerUi } from "./ui/index.ts";

const OLDEST_PI = "1.5.2";

export default function piPleat(pi: ExtensionAPI): void {
  const obstacle = findObstacle();
  if (obstacle) {
    pi.on("session_start", (_event, ctx) => tell(ctx, "warning", obstacle));
    return;
  }
  const guest = new Guest(pi);
  showResults(pi, guest);
  forwardEvents(pi, guest);
  aidSummaries(pi, guest);
  registerUi(pi, guest);
}

function findObstacle(): string | undefined {
  const [have, need] = [VERSION, OLDEST_PI].map((version) =>
    version.split(".", 3).reduce((sum, part) => sum * 1000 + Number.parseInt(part), 0),
  ) as [number, number];
  if (have < need)
    return `pi-pleat is off: it needs pi ${OLDEST_PI} or later, and this is ${VERSION}. Run \`pi update\`.`;
  if (!isBuilt()) return "pi-pleat is off: it has not been built. Run `npm run build` in its folder.";
  return undefined;
}
