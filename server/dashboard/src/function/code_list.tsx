// A long listing in which one line is selected, by mouse or by keys. Only the lines in view are in
// the document, so it has its own search.
import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useId, useRef, useState, type KeyboardEvent, type ReactNode } from "react";

const LINE_HEIGHT = 20;
const lineHeight = () => LINE_HEIGHT;

interface CodeListProps {
  label: string;
  length: number;
  selected: number | undefined;
  /** The line to bring into view, when it changes. */
  revealed: number | undefined;
  onSelect: (index: number) => void;
  onHover: (index: number | undefined) => void;
  classOf: (index: number) => string;
  children: (index: number) => ReactNode;
}

export function CodeList({
  length,
  selected,
  revealed,
  onSelect,
  onHover,
  ...props
}: CodeListProps) {
  const frame = useRef<HTMLDivElement>(null);
  const id = useId();
  const view = useVirtualizer({
    count: length,
    getScrollElement: () => frame.current,
    estimateSize: lineHeight,
    overscan: 12,
  });
  useEffect(() => {
    const element = frame.current;
    if (!element || revealed === undefined) return;
    const top = revealed * LINE_HEIGHT;
    const above = element.scrollTop - top;
    const below = top + LINE_HEIGHT - element.scrollTop - element.clientHeight;
    // A step by key scrolls just enough. A jump puts the line where the eye is.
    if (Math.max(above, below) > 2 * LINE_HEIGHT)
      element.scrollTop = top - element.clientHeight / 3;
    else if (above > 0) element.scrollTop -= above;
    else if (below > 0) element.scrollTop += below;
  }, [revealed]);

  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    const page = Math.floor(event.currentTarget.clientHeight / LINE_HEIGHT) - 1;
    const steps: Record<string, number | undefined> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: length,
      Home: -length,
    };
    const step = steps[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const from = selected ?? revealed ?? Math.ceil(event.currentTarget.scrollTop / LINE_HEIGHT) - 1;
    onSelect(Math.max(0, Math.min(length - 1, from + step)));
  };

  const items = view.getVirtualItems();
  const isSelectedShown = items.some(({ index }) => index === selected);
  return (
    <div
      className="code-list"
      ref={frame}
      role="listbox"
      tabIndex={0}
      aria-label={props.label}
      aria-activedescendant={isSelectedShown ? `${id}-${String(selected)}` : undefined}
      onKeyDown={onKeyDown}
      onMouseLeave={() => onHover(undefined)}
    >
      <div style={{ height: view.getTotalSize(), paddingTop: items[0]?.start }}>
        {items.map(({ index }) => (
          <div
            key={index}
            id={`${id}-${index}`}
            className={`line ${props.classOf(index)}`}
            role="option"
            aria-selected={index === selected}
            aria-posinset={index + 1}
            aria-setsize={length}
            onClick={() => onSelect(index)}
            onMouseMove={() => onHover(index)}
          >
            {props.children(index)}
          </div>
        ))}
      </div>
    </div>
  );
}

interface FinderProps {
  label: string;
  length: number;
  from: number | undefined;
  textOf: (index: number) => string;
  onFind: (index: number) => void;
}

/** Enter finds the next line that has the text, and Shift+Enter the one before. */
export function Finder({ label, length, from, textOf, onFind }: FinderProps) {
  const [isMissing, setMissing] = useState(false);
  const onKeyDown = ({ key, shiftKey, currentTarget }: KeyboardEvent<HTMLInputElement>) => {
    if (key !== "Enter") return;
    const text = currentTarget.value.toLowerCase();
    for (let step = 1; step <= length; ++step) {
      const index = ((from ?? (shiftKey ? 0 : -1)) + (shiftKey ? -step : step) + length) % length;
      if (textOf(index).toLowerCase().includes(text)) {
        onFind(index);
        return;
      }
    }
    setMissing(true);
  };
  return (
    <>
      <small role="status">{isMissing && "Not found"}</small>
      <input
        className="finder"
        type="search"
        aria-label={label}
        placeholder="Find"
        onKeyDown={onKeyDown}
        onChange={() => setMissing(false)}
      />
    </>
  );
}
