// The types that jco generates from wit/, under short names.

export type * as Browse from "../dist/interfaces/exports/pleat-core-browse.js";
export type * as Hooks from "../dist/interfaces/exports/pleat-core-hooks.js";
export type * as Project from "../dist/interfaces/exports/pleat-core-project.js";
export type * as Views from "../dist/interfaces/exports/pleat-core-views.js";
export type * as Git from "../dist/interfaces/pleat-core-git.js";
export type * as Model from "../dist/interfaces/pleat-core-model.js";
export type * as Session from "../dist/interfaces/pleat-core-session.js";
export type * as Storage from "../dist/interfaces/pleat-core-storage.js";
export type * as Tools from "../dist/interfaces/pleat-core-tools.js";
export type * as User from "../dist/interfaces/pleat-core-user.js";
export type * as Waiting from "../dist/interfaces/pleat-core-waiting.js";
export type * as Workspace from "../dist/interfaces/pleat-core-workspace.js";
export type { PortError } from "../dist/interfaces/pleat-core-types.js";
export type { Root } from "../dist/pleat.js";
