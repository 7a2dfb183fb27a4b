import type { DescEnum } from "@bufbuild/protobuf";
import type { Location } from "@proto/analysis";

const numbers = new Intl.NumberFormat("en-US");

export function figure(value: number | bigint | undefined): string {
  return value === undefined ? "–" : numbers.format(value);
}

export function count(value: number, noun: string, plural = `${noun}s`): string {
  return `${figure(value)} ${value === 1 ? noun : plural}`;
}

export function shortCommit(commit: string): string {
  return /^[0-9a-f]{12,}$/.test(commit) ? commit.slice(0, 8) : commit;
}

/** "attn.hip:88", or "" if the module has no line tables. */
export function fileAndLine(location: Location | undefined): string {
  return location?.line ? `${location.file}:${location.line}` : "";
}

/** "newly failing" for KIND_NEWLY_FAILING. */
export function enumWords(type: DescEnum, value: number): string {
  return (type.value[value]?.localName ?? "unknown").toLowerCase().replaceAll("_", " ");
}

export function age(seconds: number): string {
  const units = { year: 31_536_000, month: 2_592_000, day: 86_400, hour: 3600, minute: 60 };
  const [unit, size] = Object.entries(units).find(([, size]) => seconds >= size) ?? [];
  return unit && size ? `${count(Math.floor(seconds / size), unit)} ago` : "just now";
}

export function sentence(text: string): string {
  return /^[a-z]+ /.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
}
