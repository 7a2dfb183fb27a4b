// A table that has in the document only the rows that are in view.
import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useRef, type ReactNode } from "react";

interface LongTableProps<T> {
  label: string;
  className?: string;
  /** The cells of the heading, if there is one. */
  head?: ReactNode;
  rows: T[];
  rowHeight: number;
  /** The cells of a row. */
  children: (row: T) => ReactNode;
  onNearEnd?: () => void;
}

const NEAR_END_ROWS = 40;

export function LongTable<T>({ rows, rowHeight, onNearEnd, ...props }: LongTableProps<T>) {
  const frame = useRef<HTMLDivElement>(null);
  const view = useVirtualizer({
    count: rows.length,
    getScrollElement: () => frame.current,
    estimateSize: () => rowHeight,
    overscan: 10,
  });
  const items = view.getVirtualItems();
  const isNearEnd = (items.at(-1)?.index ?? 0) + NEAR_END_ROWS > rows.length;
  useEffect(() => {
    if (isNearEnd) onNearEnd?.();
  }, [isNearEnd, onNearEnd]);
  return (
    <div
      className={`long-table ${props.className ?? ""}`}
      ref={frame}
      tabIndex={0}
      role="group"
      aria-label={props.label}
    >
      <table aria-rowcount={rows.length + 1}>
        <thead>
          <tr>{props.head}</tr>
        </thead>
        <tbody>
          <tr aria-hidden style={{ height: items[0]?.start ?? 0 }} />
          {items.map(({ index }) => (
            <tr key={index} aria-rowindex={index + 2} style={{ height: rowHeight }}>
              {props.children(rows[index] as T)}
            </tr>
          ))}
          <tr aria-hidden style={{ height: view.getTotalSize() - (items.at(-1)?.end ?? 0) }} />
        </tbody>
      </table>
    </div>
  );
}
