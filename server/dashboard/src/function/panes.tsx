// The IR and the ISA. Each marks the lines that are linked to what is selected or under the pointer.
import type { ReactNode } from "react";
import { fileAndLine } from "../format";
import { update } from "../route";
import { createStore } from "../store";
import { IrText, IsaText } from "../ui/code";
import { Badge } from "../ui/labels";
import { Empty } from "../ui/states";
import { CodeList, Finder } from "./code_list";
import { isDivergent, type Listing, type Row } from "./listing";
import { NO_SELECTION } from "./selection";

export interface Focus {
  row: Row | undefined;
  isaLine: number | undefined;
  chain: Row[];
  links: Set<number>;
}

export function select(row: Row | undefined, isaLine?: number) {
  const isa = isaLine === undefined ? "" : isaLine + 1;
  update({ ...NO_SELECTION, ...(row && { [row.kind]: row.name }), isa });
}

const hoveredLink = createStore(0);

function linkClass(link: number, focus: Focus, hovered: number) {
  return focus.links.has(link) ? "linked" : link !== 0 && link === hovered ? "hovered" : "";
}

export function VerdictMark({ row: { value } }: { row: Row }) {
  if (!value) return <span className="mark" />;
  const verdict = isDivergent(value) ? "divergent" : "uniform";
  return <span className={`mark ${verdict}`} role="img" aria-label={verdict} />;
}

function IrLine({ row, listing, rules }: { row: Row; listing: Listing; rules?: string[] }) {
  const { kind, value, flow, text, name } = row;
  if (kind === "block") {
    return (
      <>
        <span className="t-label">{text}</span>
        {flow && listing.marksOf(flow).map((mark) => <Badge key={mark}>{mark}</Badge>)}
      </>
    );
  }
  // A machine instruction has a row for each of its outputs, and one more if it branches.
  const isRepeated = listing.rows[(listing.indexOf(kind, name) ?? 0) - 1]?.text === text && !!value;
  return (
    <>
      <VerdictMark row={row} />
      <span className="text" title={text}>
        {isRepeated && (
          <span className="t-comment">
            {kind === "branch" ? "its branch" : `its output ${name}`}:{" "}
          </span>
        )}
        <IrText
          text={text}
          isDivergent={(each) => {
            const operand = listing.find("value", each);
            return operand && isDivergent(operand.value);
          }}
        />
      </span>
      {value && value.uniformity !== value.compilerUniformity && (
        <Badge tone="info">LLVM differs</Badge>
      )}
      {rules?.map((rule) => (
        <Badge key={rule} tone="warn">
          {rule}
        </Badge>
      ))}
      {row.location && row.location.line > 0 && (
        <span className="source-line" title={fileAndLine(row.location)}>
          :{row.location.line}
        </span>
      )}
    </>
  );
}

interface PaneProps {
  listing: Listing;
  focus: Focus;
  /** The control that chooses what the pane shows. */
  switcher: ReactNode;
}

export function IrPane({
  listing,
  focus,
  switcher,
  rules,
}: PaneProps & { rules: Map<string, string[]> }) {
  const { rows } = listing;
  const hovered = hoveredLink.useValue();
  const selected = focus.row && listing.indexOf(focus.row.kind, focus.row.name);
  const onSelect = (index: number) => select(rows[index]);
  const textOf = (index: number) =>
    `${rows[index]?.text ?? ""} ${fileAndLine(rows[index]?.location)}`;
  const classOf = (index: number) => {
    const row = rows[index];
    if (!row) return "";
    const verdict = isDivergent(row.value) ? "is-divergent" : "";
    const chained = focus.chain.includes(row) ? "chained" : "";
    // Links between whole blocks would drown the verdicts, so only the label shows those.
    const showsLink = listing.linksInstructions || row.kind === "block";
    return `${row.kind} ${verdict} ${chained} ${showsLink ? linkClass(row.link, focus, hovered) : ""}`;
  };
  return (
    <section className="panel">
      <header>
        {switcher}
        <Finder
          label="Find in the IR"
          length={rows.length}
          from={selected}
          textOf={textOf}
          onFind={onSelect}
        />
      </header>
      {rows.length === 0 ? (
        <Empty title="The function has nothing to list at this stage" />
      ) : (
        <CodeList
          label="IR"
          length={rows.length}
          selected={selected}
          revealed={selected}
          onSelect={onSelect}
          onHover={(index = -1) => hoveredLink.set(rows[index]?.link ?? 0)}
          classOf={classOf}
        >
          {(index) => {
            const row = rows[index];
            return (
              row && (
                <IrLine
                  row={row}
                  listing={listing}
                  rules={row.kind === "value" ? rules.get(row.name) : undefined}
                />
              )
            );
          }}
        </CodeList>
      )}
      <footer className="legend">
        <span>
          <span className="mark divergent" /> divergent
        </span>
        <span>
          <span className="mark uniform" /> uniform
        </span>
        <span>
          <span className="key chained" /> in the cause chain
        </span>
      </footer>
    </section>
  );
}

export function IsaPane({ listing, focus, switcher, status }: PaneProps & { status: string }) {
  const { isa, isaLinks, rows } = listing;
  const hovered = hoveredLink.useValue();
  const firstLinked = isaLinks.findIndex((link) => focus.links.has(link));
  const revealed = focus.isaLine ?? (firstLinked < 0 ? undefined : firstLinked);
  const onSelect = (line: number) =>
    select(
      rows.find(({ link }) => link !== 0 && link === isaLinks[line]),
      line,
    );
  return (
    <section className="panel">
      <header>
        {switcher}
        <Finder
          label="Find in the ISA"
          length={isa.length}
          from={revealed}
          textOf={(line) => isa[line] ?? ""}
          onFind={onSelect}
        />
      </header>
      {isa.length === 0 ? (
        <Empty title="The function has no machine code" />
      ) : (
        <CodeList
          label="ISA"
          length={isa.length}
          selected={focus.isaLine}
          revealed={revealed}
          onSelect={onSelect}
          onHover={(line = -1) => hoveredLink.set(isaLinks[line] ?? 0)}
          classOf={(line) => linkClass(isaLinks[line] ?? 0, focus, hovered)}
        >
          {(line) => (
            <>
              <span className="line-number">{line + 1}</span>
              <span className="text" title={isa[line]?.trim()}>
                <IsaText text={isa[line] ?? ""} />
              </span>
            </>
          )}
        </CodeList>
      )}
      <footer className="legend">
        <span className="clipped" role="status" title={status}>
          <span className="key linked" /> {status}
        </span>
      </footer>
    </section>
  );
}
