import type { ImageContent, TextContent } from "@earendil-works/pi-ai";

export type Block = TextContent | ImageContent;

export const textBlock = (text: string): TextContent => ({ type: "text", text });

export const toBlocks = (content: string | Block[]): Block[] =>
  typeof content === "string" ? [textBlock(content)] : content;
