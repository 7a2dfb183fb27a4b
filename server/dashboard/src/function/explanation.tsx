// Why the selected row has its verdict.
import {
  Cause_Kind as Kind,
  DisagreementSchema,
  Load_Outcome,
  type Cause,
  type Load,
  type Reference,
} from "@proto/analysis";
import { useState } from "react";
import { enumWords, figure } from "../format";
import { IR_TOKEN } from "../ui/code";
import { Badge, Place } from "../ui/labels";
import { isDivergent, type Listing, type Row } from "./listing";
import { FindingEntry, ValueLink } from "./overview";
import { select, VerdictMark, type Focus } from "./panes";

// A longer chain shows its start, its end, and the steps that are more than an operand.
const UNFOLDED_STEPS = 14;

function reasonOf(cause: Cause | undefined): string {
  const { operand = "", branch = "", cycle = "", detail = "" } = cause ?? {};
  const leave = `the loop at ${cycle}, which lanes leave in different iterations at the end of ${branch}`;
  switch (cause?.kind) {
    case undefined:
      return "nothing divergent reaches it";
    case Kind.OPERAND:
      return `operand ${operand} is divergent`;
    case Kind.ADDRESS:
      return "loaded from a divergent address";
    case Kind.JOIN:
      return `joins the divergent branch at the end of ${branch}`;
    case Kind.SAME_INCOMING:
      return `joins the divergent branch at the end of ${branch}, but each path brings the same value`;
    case Kind.TEMPORAL:
      return `uses ${operand} outside ${leave}`;
    case Kind.INSIDE_CYCLE:
      return `only inside ${leave}`;
    case Kind.INVARIANT:
      return `lanes leave the loop at ${cycle} in different iterations, but ${operand} is the same in all of them`;
    case Kind.IRREDUCIBLE:
      return `is in the irreducible cycle at ${cycle}, which lanes enter apart from the end of ${branch}`;
    default:
      return detail;
  }
}

function nameOf({ kind, name }: Row) {
  return kind === "branch" ? `branch of ${name}` : kind === "instruction" ? "instruction" : name;
}

function Chain({ chain }: { chain: Row[] }) {
  const [isOpen, setOpen] = useState(false);
  const isShown = (row: Row | undefined, index: number) =>
    isOpen ||
    chain.length <= UNFOLDED_STEPS ||
    index < 3 ||
    index >= chain.length - 3 ||
    row?.value?.cause?.kind !== Kind.OPERAND;
  return (
    <ol className="chain" aria-label="Cause chain">
      {chain.map((row, index) => {
        if (!isShown(row, index)) {
          if (!isShown(chain[index - 1], index - 1)) return null;
          const folded = chain.slice(index).findIndex((each, step) => isShown(each, index + step));
          return (
            <li key={index}>
              <span className="mark" />
              <button className="link" onClick={() => setOpen(true)}>
                through {figure(folded)} more
              </button>
            </li>
          );
        }
        return (
          <li key={index}>
            <VerdictMark row={row} />
            <div>
              <button className="link symbol" title={row.text} onClick={() => select(row)}>
                {nameOf(row)}
              </button>{" "}
              {row.value?.cause?.kind === Kind.SOURCE && <Badge tone="warn">source</Badge>}{" "}
              <Place location={row.location} />
              <p>{reasonOf(row.value?.cause)}</p>
            </div>
          </li>
        );
      })}
    </ol>
  );
}

function LoadOutcome({ load: { outcome, explanation, clobber } }: { load: Load }) {
  if (outcome === Load_Outcome.SCALAR) return <p>It became a scalar load.</p>;
  if (outcome === Load_Outcome.REMOVED)
    return <p>No machine instruction stands for this load alone.</p>;
  return (
    <p>
      It became a vector load{explanation && `, because ${explanation}`}.{" "}
      <Place location={clobber?.location} />
    </p>
  );
}

function Joins({ row, listing }: { row: Row; listing: Listing }) {
  const { outline, listedStage } = listing.result;
  const branches = row.flow?.joinedBranches.flatMap(
    (id) => listing.find("branch", outline?.blocks[id]?.name) ?? [],
  );
  const operands = row.kind === "instruction" ? [...new Set(row.text.split(IR_TOKEN))] : [];
  const divergent = operands.filter((name) => isDivergent(listing.find("value", name)?.value));
  return (
    <>
      {branches?.map((branch) => (
        <p key={branch.name}>
          Lanes that parted at the{" "}
          <button className="link symbol" onClick={() => select(branch)}>
            {nameOf(branch)}
          </button>{" "}
          meet here.
        </p>
      ))}
      {divergent.map((name) => (
        <p key={name}>
          Its operand <ValueLink name={name} stage={listedStage} /> is divergent.
        </p>
      ))}
    </>
  );
}

export function Explanation({ row, focus, listing }: { row: Row; focus: Focus; listing: Listing }) {
  const { loads, findings, listedStage } = listing.result;
  const { value } = row;
  const isThis = (other?: Pick<Reference, "name" | "stage">) =>
    row.kind === "value" && other?.name === row.name && other.stage === listedStage;
  const load = loads.find((each) => isThis(each.value));
  const verdict = isDivergent(value) ? "divergent" : "uniform";
  const hasIsa = listing.isaLinks.some((link) => focus.links.has(link));
  return (
    <section className="explanation" aria-label="Selection">
      <div className="row">
        <h2 className="symbol clipped">{nameOf(row)}</h2>
        {value && <Badge tone={isDivergent(value) ? "warn" : "info"}>{verdict}</Badge>}
        {value?.laneMask && <Badge>lane mask</Badge>}
        <span className="spacer" />
        <button
          className="quiet"
          aria-label="Clear the selection"
          onClick={() => select(undefined)}
        >
          ✕
        </button>
      </div>
      {row.kind !== "block" && <pre>{row.text}</pre>}
      {value ? <Chain key={nameOf(row)} chain={focus.chain} /> : <Place location={row.location} />}
      <Joins row={row} listing={listing} />
      {value && value.uniformity !== value.compilerUniformity && (
        <p>
          LLVM calls it {isDivergent(value) ? "uniform" : "divergent"}, and codegen acts on that
          {value.disagreement ? ` (${enumWords(DisagreementSchema, value.disagreement)})` : ""}.
        </p>
      )}
      {load && <LoadOutcome load={load} />}
      <ul className="plain">
        {findings
          .filter((finding) => isThis({ name: finding.value, stage: finding.stage }))
          .map((finding, index) => (
            <FindingEntry key={index} finding={finding} withRule />
          ))}
      </ul>
      {listing.linksInstructions && !hasIsa && (
        <p className="muted">No machine instruction was traced to it.</p>
      )}
    </section>
  );
}
