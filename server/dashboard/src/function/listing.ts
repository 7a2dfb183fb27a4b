// A function as rows of IR and lines of ISA, with the links between them.
//
// The stored result has values and branches, and is shown at once. The outline, which has to be
// compiled, then adds the other instructions, the control flow and exact links.
import {
  Uniformity,
  type Location,
  type Outline_Block,
  type Outline_Instruction,
  type Value,
} from "@proto/analysis";
import type { FunctionResult } from "@proto/report";
import type { RowKind } from "./selection";

export interface Row {
  kind: RowKind;
  name: string;
  text: string;
  /** Empty for an argument. */
  block: string;
  value?: Value;
  /** For the row of a block's label. */
  flow?: Outline_Block;
  location?: Location;
  /** Rows and ISA lines with the same link belong together. 0 links to nothing. */
  link: number;
}

export function isDivergent(value: Value | undefined) {
  return value?.uniformity === Uniformity.DIVERGENT;
}

function valueRow(kind: RowKind, value: Value, link = 0): Row {
  const { name, text, block, location } = value;
  return { kind, name, text, block, value, location, link };
}

function labelRow(name: string, flow?: Outline_Block): Row {
  return { kind: "block", name, text: `${name.replace(/^%/, "")}:`, block: name, flow, link: 0 };
}

function storedRows({ values, branches }: FunctionResult): Row[] {
  const blocks = new Map<string, Row[]>([["", []]]);
  const add = (row: Row) => {
    const rows = blocks.get(row.block);
    if (rows) rows.push(row);
    else blocks.set(row.block, [labelRow(row.block), row]);
  };
  for (const value of values) add(valueRow("value", value));
  for (const branch of branches) add(valueRow("branch", branch));
  return [...blocks.values()].flat();
}

function outlinedRows({ values, branches, outline }: FunctionResult): Row[] {
  const rows: Row[] = [];
  let others = 0;
  const add = ({ content, location, link }: Outline_Instruction, block: string) => {
    if (content.case === "text") {
      rows.push({
        kind: "instruction",
        name: String(++others),
        text: content.value,
        block,
        location,
        link,
      });
    } else if (content.case) {
      const value = (content.case === "value" ? values : branches)[content.value];
      if (value) rows.push(valueRow(content.case, value, link));
    }
  };
  for (const argument of outline?.arguments ?? []) add(argument, "");
  for (const block of outline?.blocks ?? []) {
    rows.push(labelRow(block.name, block));
    for (const instruction of block.instructions) add(instruction, block.name);
  }
  return rows;
}

/** Links by the names of blocks, which the ISA has in comments after its labels. */
function linkBlocks(rows: Row[], isa: string[]): number[] {
  const links = new Map<string, number>();
  for (const row of rows) {
    if (row.kind === "block") links.set(row.name, links.size + 1);
    row.link = links.get(row.block) ?? 0;
  }
  let link = 0;
  return isa.map((line) => {
    if (line.startsWith(".LBB") || line.startsWith("; %bb.")) {
      link = links.get(/:\s+; (%.*)$/.exec(line)?.[1] ?? "") ?? 0;
    }
    return link;
  });
}

export class Listing {
  readonly rows: Row[];
  readonly isa: string[];
  /** For each line of `isa`. */
  readonly isaLinks: number[];
  readonly linksInstructions: boolean;
  private readonly indices: Record<RowKind, Map<string, number>> = {
    value: new Map(),
    branch: new Map(),
    block: new Map(),
    instruction: new Map(),
  };

  constructor(readonly result: FunctionResult) {
    this.rows = result.outline ? outlinedRows(result) : storedRows(result);
    this.rows.forEach(({ kind, name }, index) => this.indices[kind].set(name, index));
    this.isa = result.isa ? result.isa.replace(/\n$/, "").split("\n") : [];
    const exact = result.outline?.isaLinks ?? [];
    this.linksInstructions = exact.some(Boolean);
    this.isaLinks = this.linksInstructions ? exact : linkBlocks(this.rows, this.isa);
  }

  indexOf(kind: RowKind, name: string | undefined): number | undefined {
    return name === undefined ? undefined : this.indices[kind].get(name);
  }

  find(kind: RowKind, name: string | undefined): Row | undefined {
    return this.rows[this.indexOf(kind, name) ?? -1];
  }

  /** From a row to the source of its divergence, as `Cause` in analysis.proto says. */
  chain(start: Row): Row[] {
    const chain = new Set<Row>();
    for (let row: Row | undefined = start; row && !chain.has(row);) {
      chain.add(row);
      const cause: Value["cause"] = isDivergent(row.value) ? row.value?.cause : undefined;
      row = this.find("branch", cause?.branch) ?? this.find("value", cause?.operand);
    }
    return [...chain];
  }

  /** The links of a row, or for a label those of its whole block. */
  linksOf(row: Row | undefined): Set<number> {
    const rows =
      row?.kind === "block" ? this.rows.filter(({ block }) => block === row.name) : [row];
    return new Set(rows.flatMap((each) => (each?.link ? [each.link] : [])));
  }

  /** What is notable about a block's place in the control flow. */
  marksOf(block: Outline_Block): string[] {
    const isHeader = this.result.outline?.blocks[block.cycleHeader ?? -1] === block;
    return [
      block.joinedBranches.length > 0 && "join",
      isHeader && (block.irreducible ? "irreducible cycle" : "loop"),
      isHeader && block.divergentExit && "divergent exit",
    ].filter((mark) => mark !== false);
  }
}
