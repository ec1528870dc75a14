// pi lists an extension by the folder of its entry point, so this one is at the root of the package.

export { default } from "./host-js/index.ts";
