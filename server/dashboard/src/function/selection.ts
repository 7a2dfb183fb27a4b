// How the URL names a stage, and a row of its listing.
import { Stage } from "@proto/analysis";
import type { Params, Route } from "../route";

export const STAGES = [
  { stage: Stage.INPUT, param: "input", label: "Input IR" },
  { stage: Stage.SELECTED, param: "selected", label: "At selection" },
  { stage: Stage.MACHINE, param: "machine", label: "Machine IR" },
] as const;

export function stageOf({ get }: Route) {
  return STAGES.find(({ param }) => param === get("stage")) ?? STAGES[0];
}

/** A branch has the name of its block. An instruction without a result has its rank among those. */
export const ROW_KINDS = ["value", "branch", "block", "instruction"] as const;
export type RowKind = (typeof ROW_KINDS)[number];

export const NO_SELECTION: Params = Object.fromEntries(
  [...ROW_KINDS, "isa"].map((name) => [name, ""]),
);

/** The parameters that select a value. A finding about a whole function names none. */
export function placeParams(value: string, stage = Stage.INPUT): Params {
  const param = STAGES.find((each) => each.stage === stage && stage !== Stage.INPUT)?.param;
  return { stage: param, value: value.startsWith("@") ? "" : value };
}
