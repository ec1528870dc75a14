// The types of `pi-pleat/conversation`, which jco generates from wit/conversation.wit.

import type * as Interface from "../dist/interfaces/exports/pleat-core-conversation.js";

export type * from "../dist/interfaces/exports/pleat-core-conversation.js";

/**
 * A new instance of the component, for any number of conversations. A refused call throws a
 * `Refusal`. After a `WebAssembly.RuntimeError`, restore the conversations in a new instance.
 */
export function load(): typeof Interface;
