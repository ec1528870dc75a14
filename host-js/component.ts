// The built component, as pi's side of the package sees it.

import { existsSync } from "node:fs";
import { built } from "./instantiate.js";

export { instantiate } from "./instantiate.js";

export const isBuilt = (): boolean => existsSync(built("pleat.js"));
