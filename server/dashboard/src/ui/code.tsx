// Syntax colours for a line of IR or of ISA.
import type { ReactNode } from "react";

// Inline asm and constants can make a line of megabytes.
const MAX_LINE = 2000;

/** `pattern` has one group, which matches a token. */
function paint(text: string, pattern: RegExp, classOf: (token: string) => string | undefined) {
  const shown = text.length > MAX_LINE ? `${text.slice(0, MAX_LINE)}…` : text;
  return shown.split(pattern).map((part, index): ReactNode => {
    const className = index % 2 === 1 ? classOf(part) : undefined;
    return className ? (
      <span key={index} className={className}>
        {part}
      </span>
    ) : (
      part
    );
  });
}

export const IR_TOKEN = /([%@](?:"[^"]*"|[-\w$.]+))/;

interface IrTextProps {
  text: string;
  /** Undefined for a name that is no value, such as a block's or a type's. */
  isDivergent: (name: string) => boolean | undefined;
}

export function IrText({ text, isDivergent }: IrTextProps) {
  return paint(text, IR_TOKEN, (name) => {
    if (name.startsWith("@")) return "t-global";
    const verdict = isDivergent(name);
    return verdict === undefined ? undefined : verdict ? "t-vector" : "t-scalar";
  });
}

const ISA_TOKEN =
  /(;.*|^\S+:|^ +s_(?:wait|delay|nop|clause).*|^ +[a-z]\w+|\b[vsa](?:\d+\b|\[\d+:\d+\])|\b(?:vcc|exec)(?:_lo|_hi)?\b)/;

function isaClass(token: string) {
  if (token.startsWith(";")) return "t-comment";
  if (token.startsWith(" ")) {
    if (/^ +s_(wait|delay|nop|clause)/.test(token)) return "t-comment";
    return /branch|_load|_store|_atomic|ds_|image_|barrier/.test(token) ? "t-notable" : undefined;
  }
  if (token.endsWith(":")) return "t-label";
  return /^[va][\d[]/.test(token) ? "t-vector" : "t-scalar";
}

export function IsaText({ text }: { text: string }) {
  return paint(text.replace(/^\t/, "  ").replace(/ {2,};/, "  ;"), ISA_TOKEN, isaClass);
}
