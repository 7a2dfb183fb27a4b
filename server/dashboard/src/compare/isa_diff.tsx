// The ISA of the two sides, next to each other.
import type { DiffHunk } from "@proto/comparison";
import { useMemo } from "react";
import { IsaText } from "../ui/code";
import { LongTable } from "../ui/long_table";

interface Side {
  number: number;
  text: string;
}

/** A row with neither side stands for the unchanged lines between two hunks. */
interface Row {
  before?: Side;
  after?: Side;
  isChanged?: boolean;
}

function rowsOf(hunks: DiffHunk[]): Row[] {
  const rows: Row[] = [];
  for (const hunk of hunks) {
    if (rows.length > 0) rows.push({});
    let { beforeLine, afterLine } = hunk;
    // The next free row of each side, so that an added line faces the one that it replaces.
    const next = { before: rows.length, after: rows.length };
    for (const line of hunk.lines) {
      const before =
        line.before === undefined ? undefined : { number: beforeLine++, text: line.before };
      const after =
        line.after === undefined ? undefined : { number: afterLine++, text: line.after };
      if (before && after) next.before = next.after = rows.push({ before, after });
      else if (before) (rows[next.before++] ??= { isChanged: true }).before = before;
      else (rows[next.after++] ??= { isChanged: true }).after = after;
    }
  }
  return rows;
}

function Half({ side, kind }: { side?: Side; kind?: "removed" | "added" }) {
  const className = side ? kind : "absent";
  return (
    <>
      <td className={`line-number ${className ?? ""}`}>
        {side?.number} {side && kind ? (kind === "added" ? "+" : "−") : "\u00a0"}
      </td>
      <td className={className} title={side?.text.trim()}>
        {side && <IsaText text={side.text} />}
      </td>
    </>
  );
}

export function IsaDiff({ hunks }: { hunks: DiffHunk[] }) {
  const rows = useMemo(() => rowsOf(hunks), [hunks]);
  const head = ["Before", "After"].flatMap((side) => [
    <th key={`${side} line`} className="line-number">
      <span className="unseen">Line</span>
    </th>,
    <th key={side}>{side}</th>,
  ]);
  return (
    <LongTable
      label="ISA, before and after"
      className="diff"
      head={head}
      rows={rows}
      rowHeight={20}
    >
      {({ before, after, isChanged }) =>
        before || after ? (
          <>
            <Half side={before} kind={isChanged ? "removed" : undefined} />
            <Half side={after} kind={isChanged ? "added" : undefined} />
          </>
        ) : (
          <td colSpan={4} className="gap">
            ⋯
          </td>
        )
      }
    </LongTable>
  );
}
